#pragma once

// What a client may ask of a server. Only the server's own user chooses a shell command for it, a path on its
// host, or a limit that protects its hardware.

#include <set>

#include "bench/api/bench.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench::net {

/// Whether a client may change the setting. The key is in the schema's own spelling.
[[nodiscard]] bool clientMayChange(std::string_view key);

/// Whether the command changes nothing, so that a client without control may send it.
[[nodiscard]] bool onlyLooks(const Command& command);
/// Whether the command changes what the bench does, and not only what it shows.
[[nodiscard]] bool takesControl(const Command& command);

/// Turns a client's commands into the ones that the server's bench gets.
class Permissions {
public:
    /// The commands get the settings file, folder, database and backend of `server`.
    explicit Permissions(Setup server) : server_(std::move(server)) {}

    /// Throws InputError with the reason if the command asks for what no client may.
    [[nodiscard]] Command admit(Command command) const;
    /// Clients may open the run files that the server lists in a reply, besides those in its own folder.
    void noteListedFiles(const Reply& reply);

private:
    struct Admitter;

    Setup server_;
    std::set<std::filesystem::path> listed_;
};

}  // namespace beambench::bench::net
