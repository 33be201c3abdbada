contend_machine(checking)
