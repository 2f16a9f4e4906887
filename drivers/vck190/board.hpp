#pragma once

// The real VCK190, through XRT. That part is a module of its own beside the program, so the program starts without
// XRT.

#include <chrono>
#include <filesystem>
#include <memory>

#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

/// For each group, the packet ids of its splitter, packed as idOfRow reads them.
using PacketIds = std::array<std::uint64_t, kGroups>;

/// Reads the ids of the first `groups` and `rows` from the packet_ids_c.h that the AI Engine compiler writes.
/// Throws InputError.
[[nodiscard]] PacketIds readPacketIds(const std::filesystem::path& file, unsigned groups = kGroups,
                                      unsigned rows = kRows);

/// The board's name. Throws BackendUnavailable, with the remedy, if there is no XRT or no board.
[[nodiscard]] std::string findBoard();

/// Loads the design, whose packet_ids_c.h must lie beside it, and starts the graph. Also throws InputError and
/// DeviceError.
[[nodiscard]] std::unique_ptr<Device> openBoard(const std::filesystem::path& xclbin,
                                                std::chrono::milliseconds timeout);

/// What the module offers, as the symbol beambenchXrt.
struct XrtModule {
    std::string (*find)();
    std::unique_ptr<Device> (*open)(const std::string& xclbin, const PacketIds& ids,
                                    std::chrono::milliseconds timeout);
};

}  // namespace beambench::vck190
