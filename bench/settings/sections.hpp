// Sections of the settings that a part of the bench brings with it, such as a workload's or a digitizer's.
//
// Such a section is a struct with the defaults as its members' initial values, and with
//
//     static constexpr std::string_view kName = "toy";
//     std::vector<Field> fields();  // with keys such as "gain", which users write as toy.gain
//
// The part's .cpp file calls registerSection<ToySettings>() or registerNamedSections<ToySettings>() once.
#pragma once

#include <any>
#include <functional>
#include <map>

#include "bench/settings/field.hpp"

namespace beambench::bench {

struct SectionKind {
    bool isNamed = false;  ///< users write any number of them, each as [kind.NAME]
    std::function<std::any()> make;
    std::function<std::vector<Field>(std::any&)> fields;
};

/// All registered kinds, by name.
[[nodiscard]] std::map<std::string, SectionKind, std::less<>>& sectionKinds();

template <class Section>
bool registerSection(bool isNamed = false) {
    return sectionKinds()
        .emplace(Section::kName, SectionKind{isNamed, [] { return std::any(Section()); },
                                             [](std::any& own) { return std::any_cast<Section&>(own).fields(); }})
        .second;
}

template <class Section>
bool registerNamedSections() {
    return registerSection<Section>(true);
}

/// The values of the registered sections.
class Sections {
public:
    static constexpr std::size_t kMostSections = 10000;
    static constexpr std::size_t kLongestName = 64;

    template <class Section>
    [[nodiscard]] Section get() const {
        const auto found = values_.find(Section::kName);
        return found == values_.end() ? Section() : std::any_cast<Section>(found->second);
    }

    template <class Section>
    Section& edit() {
        return std::any_cast<Section&>(values_.try_emplace(std::string(Section::kName), Section()).first->second);
    }

    /// The sections of a named kind that the user has written, by their names.
    template <class Section>
    [[nodiscard]] std::map<std::string, Section> named() const {
        std::map<std::string, Section> all;
        for (const auto& [title, value] : values_) {
            if (const auto* own = std::any_cast<Section>(&value)) {
                all.emplace(title.substr(Section::kName.size() + 1), *own);
            }
        }
        return all;
    }

    /// The settings of all sections, with their full keys.
    [[nodiscard]] std::vector<Field> fields();
    /// For a key such as channel.3.label: the settings of that named section, which is added if it is new. Empty
    /// for any other key. Throws InputError for a name that is not allowed.
    [[nodiscard]] std::vector<Field> namedFields(std::string_view key);

private:
    std::vector<Field> fieldsOf(const std::string& title, const SectionKind& kind);

    std::map<std::string, std::any, std::less<>> values_;  ///< by their titles, such as "me" or "channel.3"
};

}  // namespace beambench::bench
