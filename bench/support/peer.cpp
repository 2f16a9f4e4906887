#include "bench/support/peer.hpp"

#include <array>
#include <cstdio>

namespace beambench::bench {

std::optional<std::vector<std::string>> askPeer(std::string command, const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) {
        command += " '";
        for (const char c : argument) {
            command += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
        }
        command += '\'';
    }
    FILE* pipe = popen(command.c_str(), "r");
    if (pipe == nullptr) {
        return std::nullopt;
    }
    std::vector<std::string> lines;
    for (std::array<char, 1024> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) {
        lines.emplace_back(line.data());
    }
    return pclose(pipe) == 0 ? std::optional(lines) : std::nullopt;
}

}  // namespace beambench::bench
