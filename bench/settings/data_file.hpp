#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "beambench/names.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// A table in a TOML file that a user wrote: a procedure or a scenario. Faults throw InputError with the file and
/// the line.
class DataTable {
public:
    /// Reads the file, whose `version` key may be at most `version`.
    [[nodiscard]] static DataTable open(const std::filesystem::path& file, std::int64_t version);

    /// The item of `all` that has the name `typed`, which stands at `key`. `what` is a noun, such as "workload".
    template <class Range, class NameOf = std::identity>
    [[nodiscard]] auto choose(std::string_view key, std::string_view what, std::string_view typed,
                              const Range& all, NameOf nameOf = {}) const {
        try {
            return findNamed(what, typed, all, nameOf);
        } catch (const InputError& error) {
            fail(key, error.what());
        }
    }

    /// Refuses any key that is not in `known`.
    void allow(std::initializer_list<std::string_view> known) const;
    [[nodiscard]] bool has(std::string_view key) const;
    [[nodiscard]] bool hasTable(std::string_view key) const;
    /// The keys in the file's order, and in lower case. Keys match in any case.
    [[nodiscard]] std::vector<std::string> keys() const;

    /// A missing key gives an empty value.
    [[nodiscard]] std::string text(std::string_view key) const;
    [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
    [[nodiscard]] bool flag(std::string_view key) const;
    [[nodiscard]] std::optional<double> number(std::string_view key, double least = -1e300,
                                               double most = 1e300) const;
    [[nodiscard]] std::optional<std::uint64_t> count(std::string_view key, std::uint64_t least,
                                                     std::uint64_t most) const;
    [[nodiscard]] DataTable table(std::string_view key) const;
    [[nodiscard]] std::vector<DataTable> tables(std::string_view key) const;

    /// A table of settings, as for --set, each checked. `section` goes in front of each of its keys.
    [[nodiscard]] std::vector<std::string> assignments(std::string_view key,
                                                       const std::string& section = "") const;
    /// The same with a list of values, or a range { from, to, step }, for each setting. `ending` goes after each
    /// key.
    [[nodiscard]] std::vector<std::vector<std::string>> sweeps(std::string_view key,
                                                               const std::string& section = "",
                                                               const std::string& ending = "") const;

    /// Throws InputError with the key's line or, if the key is missing, the table's.
    [[noreturn]] void fail(std::string_view key, std::string_view cause) const;

private:
    struct Node;
    explicit DataTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

    std::shared_ptr<const Node> node_;
};

}  // namespace beambench::bench
