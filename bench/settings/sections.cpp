#include "bench/settings/sections.hpp"

#include <fmt/format.h>

#include "beambench/errors.hpp"

namespace beambench::bench {

std::map<std::string, SectionKind, std::less<>>& sectionKinds() {
    static std::map<std::string, SectionKind, std::less<>> kinds;
    return kinds;
}

std::vector<Field> Sections::fieldsOf(const std::string& title, const SectionKind& kind) {
    auto section = values_.find(title);
    if (section == values_.end()) {
        section = values_.emplace(title, kind.make()).first;
    }
    std::vector<Field> own = kind.fields(section->second);
    for (Field& field : own) {
        field.key = fmt::format("{}.{}", title, field.key);
    }
    return own;
}

std::vector<Field> Sections::fields() {
    std::vector<Field> all;
    for (const auto& [name, kind] : sectionKinds()) {
        if (!kind.isNamed) {
            std::ranges::move(fieldsOf(name, kind), std::back_inserter(all));
        }
        const std::string start = name + '.';
        for (auto own = values_.lower_bound(start); own != values_.end() && own->first.starts_with(start); ++own) {
            std::ranges::move(fieldsOf(own->first, kind), std::back_inserter(all));
        }
    }
    return all;
}

std::vector<Field> Sections::namedFields(std::string_view key) {
    const std::size_t first = key.find('.');
    const std::size_t last = key.rfind('.');
    const auto kind = sectionKinds().find(key.substr(0, first));
    if (kind == sectionKinds().end() || !kind->second.isNamed) {
        return {};
    }
    const std::string_view name = first == last ? "" : key.substr(first + 1, last - first - 1);
    if (name.empty() || name.size() > kLongestName ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-:") != std::string_view::npos) {
        throw InputError(
            fmt::format("write {0}.NAME.KEY, or the section [{0}.NAME], with a name of up to {1} letters, digits, "
                        "'_', '-' or ':'",
                        kind->first, kLongestName));
    }
    const std::string title(key.substr(0, last));
    if (values_.size() >= kMostSections && !values_.contains(title)) {
        throw InputError(fmt::format("the settings may have at most {} sections", kMostSections));
    }
    return fieldsOf(title, kind->second);
}

}  // namespace beambench::bench
