// For libFuzzer. An input's first byte picks the parser, and the rest is its bytes. A parser may refuse them with
// an InputError or a DeviceError; anything else is a fault.

#include <sys/mman.h>
#include <unistd.h>

#include "beambench/errors.hpp"
#include "beambench/inference.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/control/file_browser.hpp"
#include "bench/multicrate/messages.hpp"
#include "bench/net/protocol.hpp"
#include "bench/remote/messages.hpp"
#include "boards/utca/ipbus_target.hpp"
#include "db/io/bytes.hpp"
#include "db/template_file.hpp"
#include "support/device_replies.hpp"
#include "support/read_anything.hpp"

namespace beambench::test {
namespace {

std::filesystem::path inMemoryFile(std::span<const std::byte> bytes) {
    static const db::Descriptor memory(memfd_create("input", 0));
    const std::filesystem::path path = "/proc/self/fd/" + std::to_string(memory.get());
    std::filesystem::remove(path);
    db::WritableFile(path).write(bytes);
    return path;
}

/// The bytes serve as both frames. The greeting is put in front, so that the fuzzer need not find it.
bench::net::Packet asPacket(const std::string& bytes) {
    return bench::net::Packet::of(std::string(bench::net::kGreeting) + bytes, bytes);
}

void parse(char parser, std::span<const std::byte> bytes) {
    namespace net = bench::net;
    const std::string text(db::textOf(bytes));
    if (parser == 'f') {
        readAnything(inMemoryFile(bytes));
    } else if (parser == 's') {
        const bench::StoredRun run(inMemoryFile(bytes));
        bench::Refitter refit(run, {}, run.header.constants);
        run.forEachFill(
            [&](std::int64_t /*fill*/, const db::BankReader& banks) { return refit(banks).has_value(); });
        bench::browse({.replay = run.path})->show(1, 1, std::array{0U});
    } else if (parser == 't') {
        std::ignore = db::readTemplateFile(inMemoryFile(bytes));
    } else if (parser == 'o') {
        const inference::Model model(text, "model");
    } else if (parser == 'i') {
        emulator::IpbusTarget(
            {.read = [](std::uint32_t address) { return std::optional(address); },
             .write = [](std::uint32_t address, std::uint32_t /*value*/) { return address < 99; }})
            .answer(bytes);
    } else if (parser == 'c') {
        readAsIpbus(text, text.size() % 8, std::chrono::milliseconds(2));
    } else if (parser == 'u' || parser == 'U') {
        readAsUsbtmc(text, parser == 'U');
    } else if (parser == 'v') {
        readAsFrame<vck190::Record>(text);
    } else if (parser == 'V') {
        readAsFrame<vck190::Reply>(text);
    } else if (parser == 'q') {
        std::ignore = net::decodeRequest(asPacket(text));
    } else if (parser == 'r') {
        std::ignore = net::decodeResponse(asPacket(text));
    } else if (parser == 'd') {
        std::ignore = net::decodeRunOrder(asPacket(text));
    } else if (parser == 'p') {
        std::ignore = net::decodeFromFrontEnd(asPacket(text));
    }
}

}  // namespace
}  // namespace beambench::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try {
        if (size > 0) {
            beambench::test::parse(*data, std::as_bytes(std::span(data + 1, size - 1)));
        }
    } catch (const beambench::InputError&) {
        return 0;
    } catch (const beambench::DeviceError&) {
        return 0;
    }
    return 0;
}
