#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::emulator {

/// The instrument's end of SCPI, with an error queue. Commands are given as manuals write them, such as
/// "SOURce[1]:VOLTage[:LEVel]": the capitals are a word's short form, and what stands in brackets may be left out.
/// A client may send each word in its short or long form, and in any letter case.
class ScpiModel {
public:
    explicit ScpiModel(std::string identity);
    ScpiModel(const ScpiModel&) = delete;
    ScpiModel& operator=(const ScpiModel&) = delete;
    virtual ~ScpiModel() = default;

    /// Obeys one line, given without its newline. It may hold several commands, with ';' between them. Only a
    /// query that is understood gets a reply.
    virtual std::optional<std::string> handle(std::string_view line);

protected:
    /// These two take a header without its question mark. The argument is in capitals.
    void addQuery(std::string_view header, std::function<double(std::string_view argument)> answer);
    void addTextQuery(std::string_view header, std::function<std::string(std::string_view argument)> answer);
    void addCommand(std::string_view header, std::function<void(std::string_view argument)> act);
    /// Adds a numeric setting and its query. Values out of range are refused.
    void addNumber(std::string_view header, double& value, double least, std::function<double()> most);
    void addNumber(std::string_view header, double& value, double least, double most);
    /// Adds a setting that takes ON, OFF, 1 or 0, and is kept as 1 or 0.
    void addSwitch(std::string_view header, double& value);
    /// Adds a setting that takes only these words, which are written as headers are. It is kept in its short form.
    /// If `value` starts with a quotation mark, the word must be sent in quotes.
    void addWord(std::string_view header, std::string& value, const std::vector<std::string_view>& words);

private:
    /// One word of a header.
    struct Node {
        std::string shortForm;
        std::string longForm;
        bool isOptional = false;
        bool takesNumber = false;  ///< it may be followed by the channel's number, 1
    };
    using Pattern = std::vector<Node>;
    struct Command {
        Pattern header;
        bool isQuery = false;
        std::function<std::string(std::string_view argument)> run;
    };

    [[nodiscard]] static Pattern parse(std::string_view header);
    [[nodiscard]] static bool matches(const Pattern& pattern, std::string_view sent);
    std::optional<std::string> obey(std::string_view header, std::string_view argument);
    void refuse(std::string_view error);

    std::vector<Command> commands_;
    std::deque<std::string> errors_;
};

}  // namespace beambench::emulator
