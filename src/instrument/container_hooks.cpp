// The nodes of std::list and std::map are linked inside the C++ library, which is not instrumented.
#include <list>
#include <map>

#include "instrument/hooks.hpp"

namespace contend::instrument {
namespace {

using ListNode = std::__detail::_List_node_base;
using TreeNode = std::_Rb_tree_node_base;

template <class Node>
void change_link(Node*& link, CodeAddress code) {
  runtime().touch({static_cast<void*>(&link), sizeof(void*), code}, true);
}

// The two links between this node and the one before it.
void change_links_before(ListNode* node, CodeAddress code) {
  change_link(node->_M_prev, code);
  change_link(node->_M_prev->_M_next, code);
}

}  // namespace

REDIRECT(void, _ZNSt8__detail15_List_node_base7_M_hookEPS0_, ListNode* node, ListNode* position) {
  change_links_before(position, CALLER);
  change_link(node->_M_prev, CALLER);
  change_link(node->_M_next, CALLER);
  node->_M_hook(position);
}

REDIRECT(void, _ZNSt8__detail15_List_node_base9_M_unhookEv, ListNode* node) {
  for (ListNode* each : {node, node->_M_next}) change_links_before(each, CALLER);
  node->_M_unhook();
}

REDIRECT(void, _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_, ListNode* position, ListNode* first,
         ListNode* last) {
  for (ListNode* each : {position, first, last}) change_links_before(each, CALLER);
  position->_M_transfer(first, last);
}

// Rebalancing may change any link up to the root, at which every search begins.
REDIRECT(void, _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_, bool is_left,
         TreeNode* node, TreeNode* parent, TreeNode& header) {
  change_link(header._M_parent, CALLER);
  std::_Rb_tree_insert_and_rebalance(is_left, node, parent, header);
}

REDIRECT(TreeNode*, _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_, TreeNode* node,
         TreeNode& header) {
  change_link(header._M_parent, CALLER);
  return std::_Rb_tree_rebalance_for_erase(node, header);
}

}  // namespace contend::instrument
