// Texts that are kept once, so that a record holds pointers and a join compares them.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace barecount::compare {

// Equal texts are the same Name.
class Name {
 public:
  Name() = default;

  const std::string& operator*() const { return *text_; }
  const std::string* operator->() const { return text_; }
  bool empty() const { return text_ == &kEmpty; }
  auto operator<=>(const Name&) const = default;  // NOLINT(modernize-use-nullptr): it flags the implied 0.

 private:
  friend class Names;
  explicit Name(const std::string& text) : text_(&text) {}

  static inline const std::string kEmpty;
  const std::string* text_ = &kEmpty;
};

class Names {
 public:
  Name operator()(std::string_view text) {
    if (text.empty()) return {};
    if (texts_.size() * 2 >= slots_.size()) {
      for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
        if (slot.text != nullptr) slot_for(slot.hash, *slot.text) = slot;
      }
    }
    const size_t hash = std::hash<std::string_view>{}(text);
    Slot& slot = slot_for(hash, text);
    if (slot.text == nullptr) slot = {hash, &texts_.emplace_back(text)};
    return Name{*slot.text};
  }

 private:
  struct Slot {
    size_t hash = 0;
    const std::string* text = nullptr;
  };

  Slot& slot_for(size_t hash, std::string_view text) {
    for (size_t place = hash;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.text == nullptr || (slot.hash == hash && *slot.text == text)) return slot;
    }
  }

  std::deque<std::string> texts_;
  // Open addressing: with a million names, each node of an unordered_map is a cache miss.
  std::vector<Slot> slots_{256};
};

}  // namespace barecount::compare

template <>
struct std::hash<barecount::compare::Name> {
  size_t operator()(barecount::compare::Name name) const noexcept { return std::hash<const void*>{}(&*name); }
};
