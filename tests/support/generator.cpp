#include "tests/support/generator.h"

#include <fmt/core.h>

#include <array>
#include <random>
#include <utility>

namespace barecount::testing {
namespace {

// What an instruction is, besides being one.
constexpr unsigned kLoad = 1, kStore = 2, kX87 = 4, kBranch = 8, kConditional = 16 | kBranch,
                   kTaken = 32 | kBranch, kFar = 64 | kTaken;

// xbp points at 8 KiB of data. Each loop keeps its counter on the stack.
class Generator {
 public:
  Generator(unsigned seed, int width) : random_(seed), wide_(width == 64) {}

  Generated generate() {
    for (const char* name : {"ax", "cx", "si", "di", "bp", "sp"}) {
      text(fmt::format("%define x{0} {1}{0}", name, wide_ ? 'r' : 'e'));
    }
    emit("mov xbp, data");
    for (int block = 0; block < 40; ++block) any(0);
    emit(wide_ ? "mov eax, 231" : "mov eax, 252");  // exit_group
    emit(wide_ ? "xor edi, edi" : "xor ebx, ebx");
    system_call();
    text("section .bss align=4096\ndata: resb 8192");
    return {code_, counts_};
  }

 private:
  unsigned below(size_t limit) { return static_cast<unsigned>(random_() % limit); }
  std::string label() { return fmt::format("l{}", ++labels_); }
  std::string place() { return fmt::format("[xbp + {}]", below(4) == 0 ? 4093 + below(3) : below(8000)); }
  void text(const std::string& line) { code_ += line + '\n'; }

  void emit(const std::string& instruction, unsigned kinds = 0) {
    text(instruction);
    const auto times_if = [&](unsigned kind) { return (kinds & kind) == kind ? times_ : 0; };
    counts_.instructions += times_;
    counts_.branches += times_if(kBranch);
    counts_.conditional += times_if(kConditional);
    counts_.taken += times_if(kTaken);
    counts_.far += times_if(kFar);
    counts_.loads += times_if(kLoad);
    counts_.stores += times_if(kStore);
    counts_.x87 += times_if(kX87);
  }

  void any(int depth) {
    switch (below(depth < 3 ? 11 : 8)) {
      case 0:
      case 1: return plain();
      case 2: return jump();
      case 3: return string();
      case 4: return x87();
      case 5: return stack();
      case 6: return below(4) == 0 ? unserved_call() : plain();
      case 7: return straddle(depth);
      case 8: return call(depth);
      default: return loop(depth);
    }
  }

  void several(int depth) {
    for (unsigned left = 1 + below(4); left > 0; --left) any(depth + 1);
  }

  void plain() {
    constexpr std::array<std::pair<const char*, unsigned>, 16> kChoices{{{"add eax, 123456", 0},
                                                                         {"imul edx, eax, 77", 0},
                                                                         {"rol xax, 3", 0},
                                                                         {"bswap edx", 0},
                                                                         {"lea xax, {}", 0},
                                                                         {"nop dword {}", 0},
                                                                         {"mov xax, {}", kLoad},
                                                                         {"cmp dword {}, 5", kLoad},
                                                                         {"cmovz eax, {}", kLoad},
                                                                         {"mov {}, xax", kStore},
                                                                         {"setc byte {}", kStore},
                                                                         {"add {}, eax", kLoad | kStore},
                                                                         {"not word {}", kLoad | kStore},
                                                                         {"xchg {}, dl", kLoad | kStore},
                                                                         {"lock inc byte {}", kLoad | kStore},
                                                                         {"xadd {}, edx", kLoad | kStore}}};
    const auto& [pattern, kinds] = kChoices[below(kChoices.size())];
    emit(fmt::format(fmt::runtime(pattern), place()), kinds);
  }

  void stack() {
    emit("push xax", kStore);
    emit(fmt::format("pop {} {}", wide_ ? "qword" : "dword", place()), kLoad | kStore);
  }

  void jump() {
    const std::string target = label();
    switch (below(4)) {
      case 0: emit("jmp near " + target, kTaken); break;
      case 1:
        emit("mov xax, " + target);
        emit("jmp xax", kTaken);
        break;
      default:
        emit("cmp eax, eax");
        emit("jne near " + target, kConditional);
        emit("je " + target, kConditional | kTaken);
    }
    text("ud2\n" + target + ':');
  }

  void string() {
    constexpr std::array<std::pair<const char*, unsigned>, 6> kChoices{{{"rep stosb", kStore},
                                                                        {"rep stosd", kStore},
                                                                        {"rep movsb", kLoad | kStore},
                                                                        {"rep movsw", kLoad | kStore},
                                                                        {"repe cmpsb", kLoad},
                                                                        {"repne scasb", kLoad}}};
    emit("mov xsi, xbp");
    emit("lea xdi, [xbp + 4000]");
    emit(fmt::format("mov ecx, {}", below(3) == 0 ? 1 : 1 + below(300)));
    const auto& [instruction, kinds] = kChoices[below(kChoices.size())];
    if (below(4) == 0) go_near_page_end();
    emit(instruction, kinds);
  }

  void x87() {
    emit("fld1", kX87);
    emit("fild word " + place(), kX87 | kLoad);
    emit(below(2) == 0 ? "faddp st1, st0" : "fmulp st1, st0", kX87);
    emit("fstp qword " + place(), kX87 | kStore);
  }

  void system_call() { emit(wide_ ? "syscall" : "int 0x80", kFar); }

  void unserved_call() {
    emit(wide_ ? "mov eax, 39" : "mov eax, 20");  // getpid
    if (below(2) == 0) go_near_page_end();
    system_call();
  }

  // Leaves one byte of the page for the next instruction, which is reached by a jump or by falling into it.
  void go_near_page_end() {
    const std::string target = label();
    const unsigned nops = below(3);
    emit("jmp near " + target, kTaken);
    text(fmt::format("times (4095 - {} - ($ - $$)) & 4095 int3\n{}:", nops, target));
    for (unsigned nop = 0; nop < nops; ++nop) emit("nop");
  }

  void straddle(int depth) {
    go_near_page_end();
    below(3) == 0 ? call(depth + 1) : below(2) == 0 ? jump() : plain();
  }

  void call(int depth) {
    const std::string function = label(), after = label();
    if (below(2) == 0) {
      emit("call " + function, kTaken | kStore);
    } else {
      emit("mov xax, " + function);
      emit("mov [xbp], xax", kStore);
      emit("call [xbp]", kTaken | kLoad | kStore);
    }
    emit("jmp near " + after, kTaken);
    text(function + ':');
    if (depth < 3) several(depth);
    emit("ret", kTaken | kLoad);
    text(after + ':');
  }

  void loop(int depth) {
    const int64_t outer = times_, turns = 1 + below(12);
    const std::string top = label();
    emit(fmt::format("push {}", turns), kStore);
    text(top + ':');
    times_ *= turns;
    several(depth);
    emit("dec dword [xsp]", kLoad | kStore);
    emit("jnz near " + top, kConditional | kTaken);
    times_ = outer;
    counts_.taken -= outer;  // The last turn falls through.
    emit("pop xax", kLoad);
  }

  std::mt19937 random_;
  bool wide_;
  std::string code_ = "sectalign 4096\n";
  Counts counts_;
  int64_t times_ = 1;
  unsigned labels_ = 0;
};

}  // namespace

Generated generate_program(unsigned seed, int width) { return Generator{seed, width}.generate(); }

}  // namespace barecount::testing
