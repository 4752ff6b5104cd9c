// The program is a library, so that tests can link it.
#include "cli/command.hpp"

int main(int argc, char** argv) { return tidemark::run_tidemark(argc, argv); }
