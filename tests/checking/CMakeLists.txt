contend_test(checking USES contend_check)
contend_compile_for(checking_test checking)
