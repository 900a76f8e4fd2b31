#include "kernel/core/cpu/microarchitecture.h"

#include <algorithm>

namespace barecount {
namespace {

using enum Uarch;
using enum Maker;

constexpr bool rows_are_in_order() {
  size_t index = 0;
  return std::all_of(std::begin(kCores), std::end(kCores), [&](const CoreDesign& core) {
    const size_t row = index++;
    return core.uarch == static_cast<Uarch>(row) &&
           (core.lineage == core.uarch || kCores[row - 1].lineage == core.lineage);
  });
}
static_assert(rows_are_in_order() && std::size(kCores) < 64);

constexpr KnownCpu intel(uint8_t model, Uarch uarch, std::string_view native = {}) {
  return {Intel, 6, model, model, uarch, {native}};
}
constexpr KnownCpu borrowing(uint8_t model, Uarch uarch, std::string_view native) {
  return {Intel, 6, model, model, uarch, {native, true}};
}
constexpr KnownCpu hybrid(uint8_t model, Uarch performance, Uarch efficient, std::string_view native = {}) {
  return {Intel, 6, model, model, performance, {native, true}, efficient};
}
constexpr KnownCpu amd(uint8_t family, uint8_t first, uint8_t last, Uarch uarch,
                       std::string_view native = {}) {
  return {Amd, family, first, last, uarch, {native}};
}

// Intel: perfmon's mapfile.csv and Linux's events/intel/p6.c and intel-family.h. AMD: Linux's cpu/amd.c.
// Zhaoxin: Linux's events/zhaoxin/core.c. The first row that matches wins. A CPU with no event table borrows
// that of the first CPU here with the same core.
// clang-format off
constexpr KnownCpu kCpus[] = {
    intel(0x01, P6, "ppro"), intel(0x03, P6, "pii"), intel(0x05, P6, "pii"), intel(0x06, P6, "pii"),
    intel(0x07, P6, "p6"), intel(0x08, P6, "p6"), intel(0x0A, P6, "p6"), intel(0x0B, P6, "p6"),
    intel(0x09, PentiumM, "pm"), intel(0x0D, PentiumM, "pm"), intel(0x0E, CoreDuo, "coreduo"),
    intel(0x0F, Core2, "core"), intel(0x16, Core2, "core"), intel(0x17, Core2, "core"), intel(0x1D, Core2, "core"),
    intel(0x1A, Nehalem, "nhm"), intel(0x1E, Nehalem, "nhm"), intel(0x1F, Nehalem, "nhm"), intel(0x2E, Nehalem, "nhm_ex"),
    intel(0x25, Westmere, "wsm"), intel(0x2C, Westmere, "wsm_dp"), intel(0x2F, Westmere, "wsm_dp"),
    intel(0x2A, SandyBridge, "snb"), intel(0x2D, SandyBridge, "snb_ep"),
    intel(0x3A, IvyBridge, "ivb"), intel(0x3E, IvyBridge, "ivb_ep"),
    intel(0x3C, Haswell, "hsw"), intel(0x45, Haswell, "hsw"), intel(0x46, Haswell, "hsw"), intel(0x3F, Haswell, "hsw_ep"),
    intel(0x3D, Broadwell, "bdw"), intel(0x47, Broadwell, "bdw"),
    intel(0x4F, Broadwell, "bdw_ep"), intel(0x56, Broadwell, "bdw_ep"),
    intel(0x4E, Skylake, "skl"), intel(0x5E, Skylake, "skl"), intel(0x8E, Skylake, "skl"), intel(0x9E, Skylake, "skl"),
    intel(0xA5, Skylake, "skl"), intel(0xA6, Skylake, "skl"), intel(0x55, Skylake, "skx"),
    borrowing(0x66, Skylake, "skl"),
    intel(0x7D, IceLake, "icl"), intel(0x7E, IceLake, "icl"), intel(0x8C, IceLake, "icl"), intel(0x8D, IceLake, "icl"),
    intel(0x9D, IceLake, "icl"), intel(0xA7, IceLake, "icl"), intel(0x6C, IceLake, "icl"), intel(0x6A, IceLake, "icx"),
    hybrid(0x8A, IceLake, Tremont, "icl"),
    hybrid(0x97, GoldenCove, Gracemont, "spr"), hybrid(0x9A, GoldenCove, Gracemont, "spr"),
    hybrid(0xB7, GoldenCove, Gracemont, "spr"), hybrid(0xBA, GoldenCove, Gracemont, "spr"),
    hybrid(0xBF, GoldenCove, Gracemont, "spr"), borrowing(0xD7, GoldenCove, "spr"),
    intel(0x8F, GoldenCove, "spr"), borrowing(0xCF, GoldenCove, "spr"),
    hybrid(0xAA, RedwoodCove, Crestmont), hybrid(0xAC, RedwoodCove, Crestmont), hybrid(0xB5, RedwoodCove, Crestmont),
    intel(0xAD, RedwoodCove), intel(0xAE, RedwoodCove),
    hybrid(0xBD, LionCove, Skymont), hybrid(0xC5, LionCove, Skymont), hybrid(0xC6, LionCove, Skymont),
    hybrid(0xCC, CougarCove, Darkmont), hybrid(0xD5, CougarCove, Darkmont), hybrid(0xE5, CougarCove, Darkmont),
    {Intel, 18, 1, 1, CoyoteCove, {}, ArcticWolf}, {Intel, 18, 3, 3, CoyoteCove, {}, ArcticWolf},
    {Intel, 19, 1, 1, PantherCove},

    intel(0x1C, Bonnell, "atom"), intel(0x26, Bonnell, "atom"), intel(0x27, Bonnell, "atom"),
    intel(0x35, Bonnell, "atom"), intel(0x36, Bonnell, "atom"),
    intel(0x37, Silvermont, "slm"), intel(0x4A, Silvermont, "slm"), intel(0x4C, Silvermont, "slm"),
    intel(0x4D, Silvermont, "slm"), intel(0x5A, Silvermont, "slm"), borrowing(0x75, Silvermont, "slm"),
    intel(0x5C, Goldmont, "glm"), intel(0x5F, Goldmont, "glm"), intel(0x7A, GoldmontPlus),
    intel(0x86, Tremont, "tmt"), intel(0x96, Tremont, "tmt"), intel(0x9C, Tremont, "tmt"),
    intel(0xBE, Gracemont), intel(0xAF, Crestmont), intel(0xB6, Crestmont), intel(0xDD, Darkmont),
    intel(0x57, KnightsLanding, "knl"), intel(0x85, KnightsLanding, "knm"),

    {Intel, 0x0F, 0, 2, NetBurst, {"netburst"}}, {Intel, 0x0F, 3, 6, NetBurst, {"netburst_p"}},

    amd(0x06, 0x00, 0xFF, K7, "amd64_k7"),
    amd(0x0F, 0x00, 0x0F, K8, "amd64_k8_revb"), amd(0x0F, 0x10, 0x1F, K8, "amd64_k8_revd"),
    amd(0x0F, 0x20, 0x3F, K8, "amd64_k8_reve"), amd(0x0F, 0x60, 0x8F, K8, "amd64_k8_revg"),
    amd(0x0F, 0x40, 0xFF, K8, "amd64_k8_revf"),
    amd(0x10, 0x04, 0x06, Family10h, "amd64_fam10h_shanghai"), amd(0x10, 0x08, 0x0A, Family10h, "amd64_fam10h_istanbul"),
    amd(0x10, 0x00, 0xFF, Family10h, "amd64_fam10h_barcelona"),
    amd(0x11, 0x00, 0xFF, Family11h, "amd64_fam11h_turion"), amd(0x12, 0x00, 0xFF, Family12h, "amd64_fam12h_llano"),
    amd(0x14, 0x00, 0xFF, Bobcat, "amd64_fam14h_bobcat"), amd(0x15, 0x00, 0xFF, Bulldozer, "amd64_fam15h_interlagos"),
    amd(0x16, 0x00, 0xFF, Jaguar, "amd64_fam16h"),
    amd(0x17, 0x00, 0x2F, Zen1, "amd64_fam17h_zen1"), amd(0x17, 0x50, 0x5F, Zen1, "amd64_fam17h_zen1"),
    amd(0x17, 0x30, 0x7F, Zen2, "amd64_fam17h_zen2"), amd(0x17, 0x90, 0x91, Zen2, "amd64_fam17h_zen2"),
    amd(0x17, 0xA0, 0xAF, Zen2, "amd64_fam17h_zen2"),
    amd(0x19, 0x00, 0x0F, Zen3, "amd64_fam19h_zen3"), amd(0x19, 0x20, 0x5F, Zen3, "amd64_fam19h_zen3"),
    amd(0x19, 0x10, 0xAF, Zen4, "amd64_fam19h_zen4"),
    amd(0x1A, 0x00, 0x2F, Zen5), amd(0x1A, 0x40, 0x4F, Zen5), amd(0x1A, 0x60, 0x7F, Zen5), amd(0x1A, 0xD0, 0xD7, Zen5),
    amd(0x1A, 0x50, 0x5F, Zen6), amd(0x1A, 0x80, 0xAF, Zen6), amd(0x1A, 0xC0, 0xCF, Zen6), amd(0x1A, 0xD8, 0xEF, Zen6),
    {Hygon, 0x18, 0x00, 0x03, Zen1, {"amd64_fam17h_zen1", true}},

    {Zhaoxin, 7, 0x1B, 0x1B, Wudaokou}, {Zhaoxin, 7, 0x3B, 0x3B, Lujiazui},
};
// clang-format on

}  // namespace

bool has_quirk(Uarch uarch, Quirk quirk) {
  unsigned quirks = 0;
  for (const CoreDesign* core = &design_of(design_of(uarch).lineage); core <= &design_of(uarch); ++core)
    quirks = (quirks | core->gains) & ~unsigned{core->loses};
  return (quirks & quirk) != 0;
}

std::span<const KnownCpu> known_cpus() { return kCpus; }

const KnownCpu* find_known_cpu(Maker maker, uint32_t family, uint32_t model) {
  for (const KnownCpu& known : kCpus) {
    if (known.maker == maker && known.family == family && model >= known.first_model &&
        model <= known.last_model)
      return &known;
  }
  return nullptr;
}

}  // namespace barecount
