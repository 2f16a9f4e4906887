#include "bench/cli/program.hpp"

int main(int argc, char** argv) {
    return beambench::cli::runCommand(argc, argv);
}
