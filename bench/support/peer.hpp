#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::bench {

/// The lines that a user's shell command prints, given these further arguments. Nothing if it fails.
[[nodiscard]] std::optional<std::vector<std::string>> askPeer(std::string command,
                                                              const std::vector<std::string>& arguments = {});

}  // namespace beambench::bench
