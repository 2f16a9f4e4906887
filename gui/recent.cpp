#include "gui/recent.hpp"

#include <array>

namespace beambench::gui {
namespace {

const char* memoryKeyOf(Recent kind) {
    return std::array{"recent/files", "recent/set_ups", "recent/servers"}.at(static_cast<std::size_t>(kind));
}

}  // namespace

QStringList recentOnes(const QSettings* memory, Recent kind) {
    return memory != nullptr ? memory->value(memoryKeyOf(kind)).toStringList() : QStringList();
}

void remember(QSettings* memory, Recent kind, const QString& name) {
    constexpr int kMost = 12;
    if (memory != nullptr) {
        QStringList names = recentOnes(memory, kind);
        names.removeAll(name);
        memory->setValue(memoryKeyOf(kind), QStringList(QStringList{name} + names).mid(0, kMost));
    }
}

}  // namespace beambench::gui
