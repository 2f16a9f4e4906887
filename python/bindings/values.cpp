#include "python/bindings/values.hpp"

#include <chrono>

#include "python/bindings/arrays.hpp"

namespace beambench::python {
namespace {

struct CellToPython {
    py::object operator()(std::monostate /*nothing*/) const { return py::none(); }
    py::object operator()(const std::string& text) const { return textOf(text); }
    py::object operator()(auto number) const { return py::cast(number); }
};

struct CellsToPython {
    py::object operator()(std::vector<std::string>& texts) const {
        return py::module_::import("numpy").attr("array")(textsOf(texts), "U");
    }
    py::object operator()(auto& numbers) const { return arrayOf(std::move(numbers)); }
};

}  // namespace

py::str textOf(std::string_view text) {
    PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
    if (decoded == nullptr) {
        throw py::error_already_set();
    }
    return py::reinterpret_steal<py::str>(decoded);
}

py::list textsOf(std::span<const std::string> texts) {
    py::list all;
    std::ranges::for_each(texts, [&](const std::string& text) { all.append(textOf(text)); });
    return all;
}

py::object fromJson(const std::string& json) {
    return py::module_::import("json").attr("loads")(textOf(json));
}

py::object dictOf(const bench::Report& report) {
    return fromJson(report.toJson());
}

py::dict columnsOf(const bench::Table& table) {
    py::dict columns;
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
        py::list cells;
        for (const bench::Table::Row& row : table.rows) {
            cells.append(std::visit(CellToPython(), row.at(c)));
        }
        columns[textOf(table.columns[c])] = cells;
    }
    return columns;
}

py::tuple tupleOf(db::TablePiece piece) {
    py::dict columns;
    py::dict units;
    for (db::TablePiece::Values& column : piece.columns) {
        columns[textOf(column.name)] = std::visit(CellsToPython(), column.cells);
        units[textOf(column.name)] = textOf(column.unit);
    }
    return py::make_tuple(textOf(piece.table), columns, units);
}

void heedSignals() {
    thread_local std::chrono::steady_clock::time_point next;
    if (const auto now = std::chrono::steady_clock::now(); now >= next) {
        next = now + std::chrono::milliseconds(50);
        const py::gil_scoped_acquire held;
        if (PyErr_CheckSignals() != 0) {
            throw py::error_already_set();
        }
    }
}

}  // namespace beambench::python
