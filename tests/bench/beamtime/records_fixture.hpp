#pragma once

#include <gmock/gmock.h>

#include "support/cli.hpp"

namespace beambench::test {

/// Commands whose JSON has tables.
class Records : public Cli {
protected:
    nlohmann::json done(const Arguments& arguments) {
        const Outcome outcome = call(arguments);
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }

    /// The command's message, after it has ended with that status.
    std::string failure(const Arguments& arguments, int status) {
        const Outcome outcome = call(arguments);
        EXPECT_EQ(outcome.status, status) << errorOf(outcome);
        return errorOf(outcome);
    }

    static std::vector<std::string> column(const nlohmann::json& rows, const char* name) {
        std::vector<std::string> cells;
        for (const nlohmann::json& row : rows) {
            cells.push_back(row.at(name).is_string() ? row.at(name).get<std::string>() : row.at(name).dump());
        }
        return cells;
    }

    /// The texts of the logbook's entries.
    std::vector<std::string> logged(Arguments query) {
        query.insert(query.begin(), {"log", "list"});
        return column(done(query).at("entries"), "text");
    }
};

}  // namespace beambench::test
