#include "drivers/utca/address_table.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <fstream>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::utca {
namespace {

std::string readFile(const std::filesystem::path& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error || size > AddressTable::kMaxFileBytes) {
        throw InputError(fmt::format("{}: {}", file.string(),
                                     error ? error.message() : "an address table may have at most 16 MB"));
    }
    std::string text(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
        throw InputError(file.string() + ": cannot be read");
    }
    return text;
}

/// Flattens one file's nodes into registers.
class Walker {
public:
    Walker(std::string_view xml, std::filesystem::path origin, std::vector<Register>& registers,
           std::size_t& nodes)
        : xml_(xml), origin_(std::move(origin)), registers_(registers), nodes_(nodes) {}

    // NOLINTNEXTLINE(misc-no-recursion): bounded by kMaxDepth
    void walkFile(const Register& parent, unsigned depth) {
        pugi::xml_document document;
        if (const auto result = document.load_buffer(xml_.data(), xml_.size()); !result) {
            throw InputError(fmt::format("{}: {}", place(result.offset), result.description()));
        }
        if (document.child("node").empty()) {
            throw InputError(origin_.string() + ": an address table's root element is <node>");
        }
        walkChildren(document.child("node"), parent, depth);
    }

private:
    [[nodiscard]] std::string place(std::ptrdiff_t offset) const {
        const auto before = xml_.substr(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0)));
        return fmt::format("{}:{}", origin_.string(), std::ranges::count(before, '\n') + 1);
    }

    [[noreturn]] void fail(const pugi::xml_node& node, std::string_view cause) const {
        throw InputError(fmt::format("{}: {}", place(node.offset_debug()), cause));
    }

    [[nodiscard]] std::uint32_t number(const pugi::xml_node& node, const char* name,
                                       std::uint32_t otherwise) const {
        try {
            return node.attribute(name).empty() ? otherwise : parseWord(node.attribute(name).value(), name);
        } catch (const InputError& error) {
            fail(node, error.what());
        }
    }

    [[nodiscard]] Register describe(const pugi::xml_node& node, const Register& parent) const {
        const std::string id = node.attribute("id").value();
        const std::string_view permission = node.attribute("permission").as_string("rw");
        const std::string_view mode = node.attribute("mode").value();
        Register entry{.name = parent.name.empty() ? id : parent.name + "." + id,
                       .address = parent.address + number(node, "address", 0),
                       .mask = number(node, "mask", UINT32_MAX),
                       .size = number(node, "size", 1),
                       .readable = permission != "w" && permission != "write",
                       .writable = permission != "r" && permission != "read",
                       .isPort = mode == "port" || mode.starts_with("non-inc"),
                       .description = node.attribute("description").value()};
        if (id.empty()) {
            fail(node, "a node needs an id");
        }
        return entry;
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void walkChildren(const pugi::xml_node& element, const Register& parent, unsigned depth) {
        for (const pugi::xml_node& node : element.children("node")) {
            if (depth >= AddressTable::kMaxDepth || ++nodes_ > AddressTable::kMaxRegisters) {
                fail(node, fmt::format("an address table may have {} nodes, nested {} deep",
                                       AddressTable::kMaxRegisters, AddressTable::kMaxDepth));
            }
            const Register entry = describe(node, parent);
            // The AMC13's own table has nodes without a bit, which name nothing that could be read.
            if (entry.mask != 0) {
                registers_.push_back(entry);
            }
            if (std::string_view module = node.attribute("module").value(); !module.empty()) {
                constexpr std::string_view kScheme = "file://";
                module.remove_prefix(module.starts_with(kScheme) ? kScheme.size() : 0);
                const std::filesystem::path file = origin_.parent_path() / module;
                Walker(readFile(file), file, registers_, nodes_).walkFile(entry, depth + 1);
            }
            walkChildren(node, entry, depth + 1);
        }
    }

    std::string_view xml_;
    std::filesystem::path origin_;
    std::vector<Register>& registers_;
    std::size_t& nodes_;  ///< seen so far, in all files
};

}  // namespace

std::uint32_t parseWord(std::string_view text, std::string_view place) {
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    const auto value = wire::parseNumber<std::uint32_t>(text.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10);
    if (!value) {
        throw InputError(fmt::format("{}: '{}' is not a 32-bit number, decimal or after 0x", place, text));
    }
    return *value;
}

AddressTable AddressTable::parse(std::string_view xml, const std::filesystem::path& origin) {
    AddressTable table;
    table.origin_ = origin.string();
    std::size_t nodes = 0;
    Walker(xml, origin, table.registers_, nodes).walkFile({}, 0);
    return table;
}

AddressTable AddressTable::load(const std::filesystem::path& file) {
    return parse(readFile(file), file);
}

const AddressTable& AddressTable::amc13() {
    static const AddressTable table = parse(
#include "amc13.xml.inc"
        , "amc13.xml");
    return table;
}

const AddressTable& AddressTable::wfd5() {
    static const AddressTable table = parse(
#include "wfd5.xml.inc"
        , "wfd5.xml");
    return table;
}

const Register& AddressTable::at(std::string_view name) const {
    try {
        return *findNamed("register", name, registers_, &Register::name);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}; `reg dump` lists them", origin_, error.what()));
    }
}

}  // namespace beambench::utca
