// OpenSSL's objects, each with its own way to be freed.
#pragma once

#include <openssl/x509v3.h>

#include <memory>
#include <string_view>

namespace barecount {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};
template <class Object, auto Free>
using Owned = std::unique_ptr<Object, FreeWith<Free>>;

using Certificate = Owned<X509, X509_free>;

// Null if `der` is not what `decode`, such as d2i_X509, reads.
template <class Object>
Object* from_der(Object* (*decode)(Object**, const unsigned char**, long), std::string_view der) {
  const auto* start = reinterpret_cast<const unsigned char*>(der.data());
  return decode(nullptr, &start, std::ssize(der));
}

// The key that Ubuntu enrols for DKMS has this extended usage. Shim's verify_eku passes over such a key.
inline constexpr const char* kModuleSigningUsage = "1.3.6.1.4.1.2312.16.1.2";

inline bool signs_only_modules(const X509& certificate) {
  const Owned<ASN1_OBJECT, ASN1_OBJECT_free> modules{OBJ_txt2obj(kModuleSigningUsage, 1)};
  const Owned<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free> usages{
      static_cast<EXTENDED_KEY_USAGE*>(X509_get_ext_d2i(&certificate, NID_ext_key_usage, nullptr, nullptr))};
  for (int index = 0; index < sk_ASN1_OBJECT_num(usages.get()); ++index) {
    if (OBJ_cmp(sk_ASN1_OBJECT_value(usages.get(), index), modules.get()) == 0) return true;
  }
  return false;
}

}  // namespace barecount
