// The SQL client's saved output.
#include "fuzz/fuzzer.hpp"
#include "io/transcript.hpp"

void try_input(const std::string& text) { tidemark::read_transcript(text); }
