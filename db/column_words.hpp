#pragma once

// Tells what a column holds from the words in its name.

#include <initializer_list>
#include <string_view>

namespace beambench::db {

/// Whether `name` consists of a word from each of the `needed` lists and any of the `optional` words, in any
/// order. A list is words in lower case between spaces. In the name, case and punctuation do not matter, and words
/// may be joined: "EvtID" and "event_no" are both made of "evt event" and "id no". A µ counts as u.
[[nodiscard]] bool isMadeOf(std::string_view name, std::initializer_list<std::string_view> needed,
                            std::string_view optional);

/// Whether one of the list's words stands in `name`, between punctuation or at an end.
[[nodiscard]] bool hasWord(std::string_view name, std::string_view words);

}  // namespace beambench::db
