// libstdc++ ships std::string already compiled, and so not instrumented. This makes each file compile its
// own.
#pragma GCC system_header

#include_next <bits/c++config.h>

#if defined(CONTEND_CHECKING) || defined(CONTEND_SIMULATING)
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
