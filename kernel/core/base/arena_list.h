// A list that grows in an Arena. Its items never move.
#pragma once

#include "kernel/core/base/arena.h"

namespace barecount {

template <class T>
class ArenaList {
  struct Node {
    T item;
    Node* next = nullptr;
  };

 public:
  struct Iterator {
    Node* node;

    T& operator*() const { return node->item; }
    void operator++() { node = node->next; }
    bool operator==(const Iterator&) const = default;
  };

  // The new last item.
  Result<T*> append(Arena& arena) {
    Node* const node = TRY(arena.take<Node>(1)).data();
    last_ = (last_ ? last_->next : first_) = node;
    ++size_;
    return &node->item;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& back() const { return last_->item; }
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {nullptr}; }

 private:
  Node *first_ = nullptr, *last_ = nullptr;
  size_t size_ = 0;
};

}  // namespace barecount
