#include "bench/net/fields.hpp"

#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <unicode/unistr.h>

#include "beambench/errors.hpp"

namespace beambench::bench::net {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

/// The four functions with which libprotobuf reads and writes one type of value.
template <class Value>
struct Accessors {
    Value (Reflection::*get)(const Message&, const FieldDescriptor*) const;
    Value (Reflection::*getElement)(const Message&, const FieldDescriptor*, int) const;
    void (Reflection::*set)(Message*, const FieldDescriptor*, Value) const;
    void (Reflection::*append)(Message*, const FieldDescriptor*, Value) const;
};

struct FieldAccess {
    Message& message;
    const FieldDescriptor* field;
    int index;
    bool isReading;

    template <class Value, class Own>
    void copy(Own& own, const Accessors<Value>& with) const {
        const Reflection& reflection = *message.GetReflection();
        if (isReading) {
            own = static_cast<Own>(index < 0 ? (reflection.*with.get)(message, field)
                                             : (reflection.*with.getElement)(message, field, index));
        } else {
            (reflection.*(index < 0 ? with.set : with.append))(&message, field, static_cast<Value>(own));
        }
    }
};

/// A parser refuses a whole message for one `string` that is not UTF-8. Only names are of that type, so a name
/// with the replacement character in it is then refused as unknown. Paths and free text are `bytes`.
std::string asUtf8(const std::string& text) {
    std::string valid;
    return icu::UnicodeString::fromUTF8(text).toUTF8String(valid);
}

}  // namespace

void Fields::require(bool holds, std::string_view fault) const {
    if (!holds && isReading()) {
        throw InputError(fmt::format("a message is damaged: its {} {}", message_.GetDescriptor()->name(), fault));
    }
}

Fields::Slot Fields::next() {
    const google::protobuf::Descriptor& type = *message_.GetDescriptor();
    if (linked_ == type.field_count()) {
        throw std::logic_error(fmt::format("linkFields names more fields than {} has", type.full_name()));
    }
    return {type.field(linked_++)};
}

Fields::Slot Fields::next(std::string_view name) {
    const Slot slot = next();
    if (slot.field->name() != name) {
        throw std::logic_error(fmt::format("linkFields names {} in place of {}", name, slot.field->full_name()));
    }
    return slot;
}

void Fields::requireAllLinked() const {
    if (const google::protobuf::Descriptor& type = *message_.GetDescriptor(); linked_ < type.field_count()) {
        throw std::logic_error(fmt::format("linkFields leaves out {}", type.field(linked_)->full_name()));
    }
}

bool Fields::has(Slot slot) const {
    return slot.index >= 0 || message_.GetReflection()->HasField(message_, slot.field);
}

std::size_t Fields::length(Slot slot) const {
    return static_cast<std::size_t>(message_.GetReflection()->FieldSize(message_, slot.field));
}

std::size_t Fields::columnLength(Slot slot) const {
    require(length(slot) == length({message_.GetDescriptor()->field(0)}), "has columns of different lengths");
    return length(slot);
}

Fields Fields::child(Slot slot) {
    const Reflection& reflection = *message_.GetReflection();
    if (slot.index < 0) {
        return {*reflection.MutableMessage(&message_, slot.field), transfer_};
    }
    return {isReading() ? *reflection.MutableRepeatedMessage(&message_, slot.field, slot.index)
                        : *reflection.AddMessage(&message_, slot.field),
            transfer_};
}

void Fields::copyNumber(Slot slot, std::int64_t& value) {
    using R = Reflection;
    const FieldAccess access{message_, slot.field, slot.index, isReading()};
    if (slot.field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
        access.copy<std::int32_t>(value, {&R::GetInt32, &R::GetRepeatedInt32, &R::SetInt32, &R::AddInt32});
    } else {
        access.copy<std::int64_t>(value, {&R::GetInt64, &R::GetRepeatedInt64, &R::SetInt64, &R::AddInt64});
    }
}

void Fields::copyNumber(Slot slot, std::uint64_t& value) {
    using R = Reflection;
    const FieldAccess access{message_, slot.field, slot.index, isReading()};
    switch (slot.field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_BOOL:
            access.copy<bool>(value, {&R::GetBool, &R::GetRepeatedBool, &R::SetBool, &R::AddBool});
            break;
        case FieldDescriptor::CPPTYPE_ENUM:
            access.copy<int>(value,
                             {&R::GetEnumValue, &R::GetRepeatedEnumValue, &R::SetEnumValue, &R::AddEnumValue});
            require(slot.field->enum_type()->FindValueByNumber(static_cast<int>(value)) != nullptr,
                    "has an enum value that this program does not know");
            break;
        case FieldDescriptor::CPPTYPE_UINT32:
            access.copy<std::uint32_t>(value,
                                       {&R::GetUInt32, &R::GetRepeatedUInt32, &R::SetUInt32, &R::AddUInt32});
            break;
        default:
            access.copy<std::uint64_t>(value,
                                       {&R::GetUInt64, &R::GetRepeatedUInt64, &R::SetUInt64, &R::AddUInt64});
    }
}

void Fields::copyNumber(Slot slot, double& value) {
    using R = Reflection;
    const FieldAccess access{message_, slot.field, slot.index, isReading()};
    if (slot.field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
        access.copy<float>(value, {&R::GetFloat, &R::GetRepeatedFloat, &R::SetFloat, &R::AddFloat});
    } else {
        access.copy<double>(value, {&R::GetDouble, &R::GetRepeatedDouble, &R::SetDouble, &R::AddDouble});
    }
}

void Fields::copy(Slot slot, std::string& text) {
    using R = Reflection;
    const bool mustBeUtf8 = !isReading() && slot.field->type() == FieldDescriptor::TYPE_STRING;
    std::string valid = mustBeUtf8 ? asUtf8(text) : std::string();
    FieldAccess{message_, slot.field, slot.index, isReading()}.copy<std::string>(
        mustBeUtf8 ? valid : text, {&R::GetString, &R::GetRepeatedString, &R::SetString, &R::AddString});
}

void Fields::copy(Slot slot, std::filesystem::path& path) {
    std::string text = path;
    copy(slot, text);
    if (isReading()) {
        // The system would open another file than the one that was checked: it ends the path at that byte.
        require(text.find('\0') == std::string::npos, "has a path with a zero byte in it");
        path = text;
    }
}

void Fields::bare(std::string_view name, std::span<const std::byte>& bytes) {
    const Slot slot = next(name);
    std::pair<std::uint64_t, std::uint64_t> range{transfer_.dataToSend.size(), bytes.size()};
    copy(slot, range);
    if (!isReading()) {
        transfer_.dataToSend.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        return;
    }
    // Ranges that overlap could make a small packet fill the memory, so together they must fit in the frame.
    const auto [offset, size] = range;
    const std::string_view data = transfer_.receivedData;
    require(size <= data.size() - transfer_.takenBytes && offset <= data.size() - size,
            "refers to more data than the second frame holds");
    transfer_.takenBytes += size;
    bytes = std::as_bytes(std::span(data.data() + offset, size));
}

}  // namespace beambench::bench::net
