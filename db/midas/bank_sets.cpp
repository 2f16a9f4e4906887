#include "db/midas/bank_sets.hpp"

#include <fmt/format.h>

#include <cctype>

#include "db/io/bytes.hpp"

namespace beambench::db {
namespace {

bool hasLayoutOfItsLetter(const midas::Bank& bank) {
    constexpr std::size_t kHistogramHeaderWords = 7;
    constexpr std::size_t kIslandsHeaderWords = 3;
    const std::size_t words = bank.data.size() / sizeof(std::uint32_t);
    const auto is = [&](midas::Type type) { return words > 0 && bank.type == static_cast<std::uint32_t>(type); };
    switch (bank.name[1]) {
        case 'P':
            return is(midas::Type::F32) && load<float>(bank.data.data()) + 1 == static_cast<float>(words);
        case 'S':
            return is(midas::Type::U32) && load<std::uint32_t>(bank.data.data()) == words - 1;
        case 'Q':
            return is(midas::Type::U32) && load<std::uint32_t>(bank.data.data()) + kHistogramHeaderWords == words;
        case 'T':
            return is(midas::Type::I16) && words >= kIslandsHeaderWords;
        default:
            return false;  // F has no count that could confirm it, and never comes without P and S.
    }
}

}  // namespace

std::optional<char> bankSetOf(const midas::Bank& bank) {
    const std::string_view name = bank.name;
    if (name.size() != 4 || std::isalnum(static_cast<unsigned char>(name[0])) == 0 ||
        name.find_first_not_of("0123456789", 2) != std::string_view::npos) {
        return std::nullopt;
    }
    const bool belongs = name[0] == kMainBankSet
                             ? std::string_view("PSTFQ").find(name[1]) != std::string_view::npos
                             : hasLayoutOfItsLetter(bank);
    return belongs ? std::optional(name[0]) : std::nullopt;
}

void BankSets::note(const InputFile& file, const midas::Event& event) {
    for (const midas::Bank& bank : event.banks) {
        if (const std::optional<char> prefix = bankSetOf(bank)) {
            found_.insert(*prefix);
        }
    }
    if (chosen_ || found_.empty()) {
        return;
    }
    if (found_.size() > 1 && !found_.contains(kMainBankSet)) {
        file.fail(fmt::format("has the sets of banks {}: choose one with --bank-set", fmt::join(found_, ", ")));
    }
    chosen_ = found_.size() == 1 ? *found_.begin() : kMainBankSet;
}

}  // namespace beambench::db
