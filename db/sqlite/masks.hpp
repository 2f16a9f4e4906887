#pragma once

#include <string>
#include <vector>

#include "db/sqlite/database.hpp"

namespace beambench::db {

class Masks {
public:
    explicit Masks(Database& database) : connection_(database.connection()) {}

    void add(const std::string& sensor, bool emulated, const std::string& author);
    void remove(const std::string& sensor, bool emulated);
    [[nodiscard]] std::vector<Mask> all();

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
