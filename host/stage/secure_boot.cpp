#include "host/stage/secure_boot.h"

#include <fmt/core.h>
#include <openssl/pkcs7.h>
#include <openssl/sha.h>

#include <set>

#include "host/image/certificates.h"
#include "host/image/sbat.h"
#include "kernel/core/base/ranges.h"
#include "kernel/machine/platform/pe_file.h"

namespace barecount {
namespace {

using Signature = Owned<PKCS7, PKCS7_free>;

// What db, dbx and shim's lists hold. UEFI Specification 2.10, section 32.4.1, "Signature Database".
struct SignatureDatabase {
  void add(const std::optional<std::string>& variable) {
    struct ListHeader {
      std::array<uint32_t, 4> type;
      uint32_t list_size, header_size, signature_size;
    };
    constexpr std::array<uint32_t, 4> kSha256{0xC1C41626, 0x4092504C, 0xF941A9AC, 0x28439336},
        kX509{0xA5C059A1, 0x4AA794E4, 0x15ABB587, 0x72F02B5C};
    constexpr size_t kOwnerBytes = 16;
    Bytes rest = variable ? as_bytes(*variable) : Bytes{};
    while (const auto list = read_at<ListHeader>(rest, 0)) {
      if (list->list_size < sizeof *list || list->list_size > rest.size() ||
          list->signature_size <= kOwnerBytes)
        return;
      for (uint64_t at = sizeof *list + list->header_size; at + list->signature_size <= list->list_size;
           at += list->signature_size) {
        const std::string_view data = as_text(rest.subspan(at, list->signature_size).subspan(kOwnerBytes));
        if (list->type == kSha256) hashes.emplace(data);
        Certificate found{list->type == kX509 ? from_der(d2i_X509, data) : nullptr};
        if (found && !(is_shims && signs_only_modules(*found))) certificates.push_back(std::move(found));
        if (is_shims && list->type == kX509) break;
      }
      rest = rest.subspan(list->list_size);
    }
  }

  // Shim's check_db_cert_in_ram tries only the first certificate of each list, and none that is for modules.
  bool is_shims = false;
  std::set<std::string> hashes = {};
  std::vector<Certificate> certificates = {};
};

// Microsoft's "Windows Authenticode Portable Executable Signature Format", for sections that follow one
// another.
class SignedFile {
 public:
  explicit SignedFile(std::string_view file) {
    const std::optional<PeFile> pe = PeFile::open(as_bytes(file));
    if (!pe) return;
    const PeHeader::DataDirectory table = pe->header.directories[PeHeader::kCertificateTable];
    const Bytes entries = slice(pe->bytes, table.address, table.size).value_or(Bytes{});
    std::string hashed{file.substr(0, file.size() - entries.size())};
    if (hashed.size() < pe->header_offset + sizeof(PeHeader)) return;
    hashed.erase(
        pe->header_offset + offsetof(PeHeader, directories) + PeHeader::kCertificateTable * sizeof table,
        sizeof table);
    hashed.erase(pe->header_offset + offsetof(PeHeader, check_sum), sizeof(uint32_t));
    SHA256(as_bytes(hashed).data(), hashed.size(), reinterpret_cast<unsigned char*>(hash_.data()));

    constexpr size_t kEntryHeaderBytes = 8;
    for (uint64_t at = 0; at < entries.size();) {
      const auto entry = slice(entries, at, read_at<uint32_t>(entries, at).value_or(0));
      if (!entry || entry->size() <= kEntryHeaderBytes) break;
      at += round_up(entry->size(), 8);
      is_signed_ = true;
      const std::string_view der = as_text(entry->subspan(kEntryHeaderBytes));
      Signature signature{from_der(d2i_PKCS7, der)};
      if (signature && PKCS7_type_is_signed(signature.get()) && is_of_this_file(*signature))
        signatures_.push_back(std::move(signature));
    }
  }

  bool is_signed() const { return is_signed_; }
  bool is_altered() const { return is_signed_ && signatures_.empty(); }

  bool is_in(const SignatureDatabase& database) const {
    return database.hashes.contains(hash_) ||
           std::ranges::any_of(signatures_, [&](const Signature& each) { return leads_to(*each, database); });
  }

 private:
  // What is signed is the inside of an SpcIndirectDataContent, which holds the file's hash.
  bool is_of_this_file(PKCS7& signature) const {
    const PKCS7* const content = signature.d.sign ? signature.d.sign->contents : nullptr;
    if (!content || OBJ_obj2nid(content->type) != NID_undef || !content->d.other ||
        content->d.other->type != V_ASN1_SEQUENCE)
      return false;
    const ASN1_STRING* const sequence = content->d.other->value.sequence;
    const unsigned char* inside = sequence->data;
    long size = 0;
    int tag = 0, tag_class = 0;
    if (ASN1_get_object(&inside, &size, &tag, &tag_class, sequence->length) != V_ASN1_CONSTRUCTED)
      return false;
    const Owned<BIO, BIO_free> source{BIO_new_mem_buf(inside, static_cast<int>(size))};
    return as_text({inside, static_cast<size_t>(size)}).ends_with(hash_) &&
           PKCS7_verify(&signature, nullptr, nullptr, source.get(), nullptr, PKCS7_NOVERIFY | PKCS7_BINARY) ==
               1;
  }

  // As in EDK2, any certificate of the chain will do, and dates are not checked.
  static bool leads_to(PKCS7& signature, const SignatureDatabase& database) {
    STACK_OF(X509)* const signers = PKCS7_get0_signers(&signature, nullptr, 0);
    X509* const signer = sk_X509_value(signers, 0);
    sk_X509_free(signers);
    const Owned<X509_STORE, X509_STORE_free> store{X509_STORE_new()};
    for (const Certificate& each : database.certificates) X509_STORE_add_cert(store.get(), each.get());
    X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_NO_CHECK_TIME);
    const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check{X509_STORE_CTX_new()};
    return signer && X509_STORE_CTX_init(check.get(), store.get(), signer, signature.d.sign->cert) == 1 &&
           X509_verify_cert(check.get()) == 1;
  }

  std::string hash_ = std::string(SHA256_DIGEST_LENGTH, '\0');
  bool is_signed_ = false;
  std::vector<Signature> signatures_;  // Those that are of this very file.
};

void check_file(std::string_view bytes, std::string_view name, const SignatureDatabase& allowed,
                const SignatureDatabase& forbidden, std::string_view if_unknown) {
  const SignedFile file{bytes};
  const bool is_revoked = file.is_in(forbidden);
  if (!is_revoked && file.is_in(allowed)) return;
  const std::string_view cause = is_revoked          ? "it or its key has been revoked"
                                 : !file.is_signed() ? "it is not signed. Give --sign-key and --sign-cert"
                                 : file.is_altered() ? "it was changed after it was signed"
                                                     : if_unknown;
  throw InputError{fmt::format("Secure Boot is on, and would refuse {}: {}", name, cause)};
}

// A shim that is revoked turns the machine off. One that raises the level may revoke the machine's own GRUB,
// and changes what the TPM measures into PCR 7. Linux sees only SbatLevelRT, the last shim's copy.
void check_sbat(const EfiVariables& variables, std::string_view shim, std::string_view application) {
  constexpr std::string_view kLatestPolicy = "\1";
  const std::optional<ShimLevels> levels = levels_of(shim);
  const std::optional<std::string> mirrored = variables.read("SbatLevelRT", kShimVendor);
  if (!levels || !mirrored) {
    throw InputError{
        fmt::format("cannot tell whether this shim would raise SbatLevel, since {}: put your key in the "
                    "firmware's db, and use no shim",
                    levels ? "no shim with SBAT has booted this machine" : "its .sbatlevel cannot be read")};
  }
  const SbatLevel current{*mirrored};
  const bool wants_latest = variables.read("SbatPolicy", kShimVendor).value_or("").starts_with(kLatestPolicy);
  if (const SbatLevel& next = wants_latest ? levels->latest : levels->automatic; next.replaces(current)) {
    throw InputError{fmt::format(
        "this shim would raise SbatLevel from {} to {} for good, which can stop Linux from starting. {}",
        current.description(), next.description(),
        wants_latest && !levels->automatic.replaces(current)
            ? "`mokutil --set-sbat-policy` has asked for that: restart first"
            : "Give --shim for the machine's own. If that has been updated, restart first")};
  }
  for (const auto& [name, file] : {std::pair{"this shim", shim}, {"the image", application}}) {
    if (const std::optional<std::string> revoked = current.revoked_in(file)) {
      throw InputError{
          fmt::format("Secure Boot is on, and SbatLevel {} revokes {}, which is {}: use a newer one",
                      current.description(), name, *revoked)};
    }
  }
}

}  // namespace

bool has_secure_boot(const EfiVariables& variables) { return variables.read("SecureBoot") == "\1"; }

void check_secure_boot(const EfiVariables& variables, const FolderContents& files) {
  if (!has_secure_boot(variables)) return;
  const std::string &first = files.at(kFirstStage), &application = files.at(application_name(files));
  SignatureDatabase allowed, forbidden;
  allowed.add(variables.read("db", kSecurityVendor));
  forbidden.add(variables.read("dbx", kSecurityVendor));
  if (!needs_shim(files)) {
    return check_file(first, "the image", allowed, forbidden,
                      "its key is not in the firmware's db. If you enrolled it with mokutil, add --shim");
  }
  check_sbat(variables, first, application);
  check_file(first, "shim", allowed, forbidden,
             "Microsoft's key for third parties is not in the firmware's db. Allow it in the setup");
  SignatureDatabase allowed_by_shim{.is_shims = true};
  if (!variables.read("MokIgnoreDB", kShimVendor).value_or("").starts_with('\1'))
    allowed_by_shim.add(variables.read("db", kSecurityVendor));
  allowed_by_shim.add(variables.read("MokListRT", kShimVendor));
  forbidden.add(variables.read("MokListXRT", kShimVendor));
  check_file(
      application, "the image", allowed_by_shim, forbidden,
      "shim does not know its key, or knows it only for kernel modules. Enrol one with `mokutil --import`, "
      "and restart once");
}

}  // namespace barecount
