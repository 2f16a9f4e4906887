#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::utca {

struct Register {
    std::string name;  ///< the ids from the root down, joined by dots
    std::uint32_t address = 0;
    std::uint32_t mask = UINT32_MAX;
    std::uint32_t size = 1;
    bool readable = true;
    bool writable = true;
    bool isPort = false;
    std::string description;
};

/// Registers by name, read from uHAL's XML form: nested <node> elements with id, address, mask, permission, mode,
/// size and module. A fault in the XML throws InputError.
class AddressTable {
public:
    static constexpr unsigned kMaxDepth = 32;
    static constexpr std::size_t kMaxRegisters = 100000;
    static constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20;

    /// `origin` names the text in messages, and is where modules are looked for.
    static AddressTable parse(std::string_view xml, const std::filesystem::path& origin);
    static AddressTable load(const std::filesystem::path& file);
    /// The tables of resources/address_tables.
    static const AddressTable& amc13();
    static const AddressTable& wfd5();

    [[nodiscard]] const Register& at(std::string_view name) const;
    [[nodiscard]] const std::vector<Register>& registers() const { return registers_; }

private:
    std::string origin_;
    std::vector<Register> registers_;
};

/// Reads a decimal number, or a hexadecimal one after 0x. Throws InputError, whose message starts with `place`.
[[nodiscard]] std::uint32_t parseWord(std::string_view text, std::string_view place);

}  // namespace beambench::utca
