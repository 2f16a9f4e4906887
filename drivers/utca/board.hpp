#pragma once

#include <cstdint>
#include <string_view>

#include "drivers/utca/address_table.hpp"
#include "drivers/utca/ipbus_client.hpp"

namespace beambench::utca {

/// A board's registers by name. Values of masked registers are shifted down, as in uHAL.
class Board {
public:
    /// The table must outlive the board.
    Board(const ip::Endpoint& address, const AddressTable& table, RetryPolicy policy)
        : client_(address, policy), table_(&table) {}

    std::uint32_t read(const Register& where);
    void write(const Register& where, std::uint32_t value);
    std::uint32_t read(std::string_view name) { return read(table_->at(name)); }
    void write(std::string_view name, std::uint32_t value) { write(table_->at(name), value); }

    /// Reads a register again and again until it has this value. Returns false after `patience`.
    bool await(std::string_view name, std::uint32_t value, std::chrono::milliseconds patience);
    [[nodiscard]] const Register& at(std::string_view name) const { return table_->at(name); }

    /// Reads a 64-bit counter whose low word is `name`.lo and whose high word follows it.
    std::uint64_t readCounter(std::string_view name);

    /// WFD5 only: a register of one of the five channel chips.
    std::uint32_t readChannel(unsigned channel, std::uint32_t address);
    void writeChannel(unsigned channel, std::uint32_t address, std::uint32_t value);

    [[nodiscard]] IpbusClient& client() { return client_; }
    [[nodiscard]] const IpbusClient& client() const { return client_; }

private:
    std::vector<std::uint32_t> askChannel(unsigned channel, std::span<const std::uint32_t> command,
                                          std::size_t words);

    IpbusClient client_;
    const AddressTable* table_;
};

}  // namespace beambench::utca
