// The program is a library, so that tests can link it.
#include "cli/command.hpp"

#ifdef __linux__
/// jemalloc reads this. With small pages, large state spends much of its time on translating addresses.
const char* malloc_conf = "thp:always";
#endif

int main(int argc, char** argv) { return tidemark::run_tidemark(argc, argv); }
