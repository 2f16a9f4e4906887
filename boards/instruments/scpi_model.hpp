#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::emulator {

/// The instrument's end of SCPI. It takes commands in their short form, in any letter case, and has an error
/// queue.
class ScpiModel {
public:
    explicit ScpiModel(std::string identity);
    ScpiModel(const ScpiModel&) = delete;
    ScpiModel& operator=(const ScpiModel&) = delete;
    virtual ~ScpiModel() = default;

    /// Obeys one line, given without its newline. Only a query that is understood gets a reply.
    std::optional<std::string> handle(std::string_view line);

protected:
    void addQuery(const std::string& header, std::function<double(std::string_view argument)> answer);
    void addCommand(const std::string& header, std::function<void(std::string_view argument)> act);
    /// Adds a numeric setting and its query. Values out of range are refused. ON and OFF mean 1 and 0.
    void addNumber(const std::string& header, double& value, double least, std::function<double()> most);
    void addNumber(const std::string& header, double& value, double least, double most);
    /// Adds a setting that takes only these words.
    void addWord(const std::string& header, std::string& value, std::vector<std::string> words);

private:
    void refuse(std::string_view error);

    std::map<std::string, std::function<std::optional<std::string>(std::string_view)>, std::less<>> handlers_;
    std::deque<std::string> errors_;
};

}  // namespace beambench::emulator
