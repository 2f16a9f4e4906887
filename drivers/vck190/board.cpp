#include "drivers/vck190/board.hpp"

#include <fstream>
#include <map>
#include <sstream>

#include "beambench/errors.hpp"
#include "drivers/module.hpp"

namespace beambench::vck190 {
namespace {

constexpr const char* kInstead =
    ". A VCK190 is driven from its own Arm core: start beambench-vck190-server there, and set aie.device=tcp:HOST "
    "here. "
    "Without a board, aie.device=emulator runs the same kernels";

const XrtModule& xrt() {
    const std::filesystem::path file = findModule("libbeambench_xrt.so");
    if (file.empty()) {
        throw BackendUnavailable(std::string("this build has no XRT: install the package beambench-xrt, or "
                                             "libxrt-dev and uuid-dev and build again") +
                                 kInstead);
    }
    const ModuleEntry entry = loadModule(file, "beambenchXrt");
    if (entry.address == nullptr) {
        throw BackendUnavailable("XRT cannot be loaded: " + entry.error + kInstead);
    }
    return *static_cast<const XrtModule*>(entry.address);
}

}  // namespace

PacketIds readPacketIds(const std::filesystem::path& file, unsigned groups, unsigned rows) {
    constexpr std::uintmax_t kMaxBytes = 1U << 20;
    if (std::error_code absent; std::filesystem::file_size(file, absent) > kMaxBytes) {
        throw InputError(file.string() +
                         ": is missing, or larger than 1 MB. The AI Engine compiler writes it to Work/temp");
    }
    std::map<std::string, unsigned> defined;
    std::ifstream text(file);
    for (std::string line; std::getline(text, line);) {
        std::string directive;
        std::string name;
        if (unsigned id = 0; std::istringstream(line) >> directive >> name >> id && directive == "#define") {
            defined[name] = id;
        }
    }
    PacketIds ids{};
    for (unsigned group = 0; group < groups; ++group) {
        std::uint32_t used = 0;
        for (unsigned row = 0; row < rows; ++row) {
            const std::string name = "points" + std::to_string(group) + '_' + std::to_string(row);
            const auto found = defined.find(name);
            if (found == defined.end() || found->second != idOf(found->second) ||
                (used >> found->second & 1U) != 0) {
                throw InputError(file.string() + ": does not define " + name +
                                 " as an id of its own from 0 to 31");
            }
            used |= 1U << found->second;
            ids.at(group) |= std::uint64_t{found->second} << (kIdBits * row);
        }
    }
    return ids;
}

std::string findBoard() {
    const XrtModule& module = xrt();
    try {
        return module.find();
    } catch (const std::exception& error) {
        throw BackendUnavailable(std::string("XRT finds no board (") + error.what() + ')' + kInstead);
    }
}

std::unique_ptr<Device> openBoard(const std::filesystem::path& xclbin, std::chrono::milliseconds timeout) {
    std::ignore = findBoard();
    std::string magic(7, '\0');
    if (!std::ifstream(xclbin, std::ios::binary).read(magic.data(), 7) || magic != "xclbin2") {
        throw InputError(xclbin.string() + ": is missing, or is no xclbin file. boards/vck190/bring-up builds it");
    }
    return xrt().open(xclbin, readPacketIds(xclbin.parent_path() / "packet_ids_c.h"), timeout);
}

}  // namespace beambench::vck190
