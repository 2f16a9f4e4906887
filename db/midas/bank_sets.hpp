#pragma once

// g-2's front end can process each fill in up to four ways. Each way writes a set of banks: P, S, T, F and Q,
// after a prefix that the operators choose.

#include <optional>
#include <set>

#include "db/midas/midas_reader.hpp"

namespace beambench::db {

/// The prefix of g-2's main set, and of the bench's only one.
inline constexpr char kMainBankSet = 'C';

/// The prefix of the set that a bank belongs to. Other experiments use similar names, so outside the main set the
/// bank's type and counts must fit too.
[[nodiscard]] std::optional<char> bankSetOf(const midas::Bank& bank);

/// Which of a run's sets is read, and which others the run has.
class BankSets {
public:
    /// Without this, the first event that has a set decides: the main set is taken, or else the event's only one.
    void choose(char prefix) { chosen_ = prefix; }
    /// Notes the event's sets. Throws InputError if it is not clear which of them to read.
    void note(const InputFile& file, const midas::Event& event);

    [[nodiscard]] char chosen() const { return chosen_.value_or(kMainBankSet); }
    /// The sets of the events so far.
    [[nodiscard]] const std::set<char>& found() const { return found_; }

private:
    std::optional<char> chosen_;
    std::set<char> found_;
};

}  // namespace beambench::db
