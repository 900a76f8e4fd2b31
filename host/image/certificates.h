// OpenSSL's objects, each with its own way to be freed.
#pragma once

#include <openssl/x509.h>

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

}  // namespace barecount
