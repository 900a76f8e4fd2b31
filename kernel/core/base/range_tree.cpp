#include "kernel/core/base/range_tree.h"

#include <algorithm>
#include <utility>

namespace barecount {

// A treap: ordered by address, and kept shallow by pseudo-random priorities.
struct RangeTree::Node {
  Range range;
  uint64_t largest;  // The largest range in this subtree.
  uint32_t priority;
  Node *lower, *higher;

  Node* refresh() {
    largest = std::max({range.size(), lower ? lower->largest : 0, higher ? higher->largest : 0});
    return this;
  }

  // The ranges that begin below `address`, and the rest.
  static std::pair<Node*, Node*> split(Node* tree, uint64_t address) {
    if (!tree) return {};
    if (tree->range.begin < address) {
      const auto [below, rest] = split(tree->higher, address);
      tree->higher = below;
      return {tree->refresh(), rest};
    }
    const auto [below, rest] = split(tree->lower, address);
    tree->lower = rest;
    return {below, tree->refresh()};
  }

  static Node* join(Node* low, Node* high) {
    if (!low || !high) return low ? low : high;
    if (low->priority > high->priority) {
      low->higher = join(low->higher, high);
      return low->refresh();
    }
    high->lower = join(low, high->lower);
    return high->refresh();
  }

  static std::optional<uint64_t> highest_fit(const Node* tree, uint64_t bytes, uint64_t ceiling) {
    if (!tree || tree->largest < bytes) return std::nullopt;
    if (tree->range.begin < ceiling) {
      if (const auto above = highest_fit(tree->higher, bytes, ceiling)) return above;
      const uint64_t end = std::min(tree->range.end, ceiling);
      if (end - tree->range.begin >= bytes) return end - bytes;
    }
    return highest_fit(tree->lower, bytes, ceiling);
  }
};

bool RangeTree::add(Range range) {
  if (!reserve_nodes()) return false;
  while (Node* const touching = first_ending_after(range.begin == 0 ? 0 : range.begin - 1)) {
    if (touching->range.begin > range.end) break;
    range = {std::min(range.begin, touching->range.begin), std::max(range.end, touching->range.end)};
    erase(touching);
  }
  insert(range);
  return true;
}

bool RangeTree::remove(Range range) {
  if (!reserve_nodes()) return false;
  while (Node* const overlapping = first_ending_after(range.begin)) {
    const Range whole = overlapping->range;
    if (whole.begin >= range.end) break;
    erase(overlapping);
    insert({whole.begin, range.begin});
    insert({range.end, whole.end});
  }
  return true;
}

bool RangeTree::contains(Range range) const {
  const Node* const node = first_ending_after(range.begin);
  return node && node->range.begin <= range.begin && node->range.end >= range.end;
}

bool RangeTree::overlaps(Range range) const {
  const Node* const node = first_ending_after(range.begin);
  return node && node->range.begin < range.end;
}

std::optional<uint64_t> RangeTree::highest_fit(uint64_t bytes, uint64_t ceiling) const {
  return Node::highest_fit(root_, bytes, ceiling);
}

// No operation needs more than one node beyond those that it frees.
bool RangeTree::reserve_nodes() {
  if (spare_) return true;
  void* const page = pool_.take_page();
  if (!page) return false;
  for (Node& node : std::span{static_cast<Node*>(page), size_t{kPageBytes / sizeof(Node)}}) {
    node.lower = std::exchange(spare_, &node);
  }
  return true;
}

RangeTree::Node* RangeTree::first_ending_after(uint64_t address) const {
  Node* first = nullptr;
  for (Node* node = root_; node;) {
    if (node->range.end > address) first = node;
    node = node->range.end > address ? node->lower : node->higher;
  }
  return first;
}

void RangeTree::insert(Range range) {
  if (range.empty()) return;
  random_ = random_ * 1664525 + 1013904223;
  Node* const node = std::exchange(spare_, spare_->lower);
  *node = {range, range.size(), random_, nullptr, nullptr};
  const auto [below, above] = Node::split(root_, range.begin);
  root_ = Node::join(Node::join(below, node), above);
}

void RangeTree::erase(Node* node) {
  const auto [below, rest] = Node::split(root_, node->range.begin);
  root_ = Node::join(below, Node::split(rest, node->range.begin + 1).second);
  node->lower = std::exchange(spare_, node);
}

}  // namespace barecount
