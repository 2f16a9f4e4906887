#include "db/io/text_decoder.hpp"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/unistr.h>

#include "beambench/errors.hpp"

namespace beambench::db {
namespace {

void takeAsWindows1252(const void* /*context*/, UConverterToUnicodeArgs* to, const char* bytes, std::int32_t count,
                       UConverterCallbackReason reason, UErrorCode* status) {
    if (reason <= UCNV_IRREGULAR) {
        const icu::UnicodeString text(bytes, count, "windows-1252");
        *status = U_ZERO_ERROR;
        ucnv_cbToUWriteUChars(to, text.getBuffer(), text.length(), 0, status);
    }
}

}  // namespace

void TextDecoder::decode(std::string_view bytes, bool isLast, std::string& text) {
    if (bytes.empty() && !from_) {
        return;
    }
    UErrorCode status = U_ZERO_ERROR;
    if (!from_) {
        std::int32_t markBytes = 0;
        const char* marked = ucnv_detectUnicodeSignature(
            bytes.data(), static_cast<std::int32_t>(bytes.substr(0, 8).size()), &markBytes, &status);
        bytes.remove_prefix(static_cast<std::size_t>(markBytes));
        from_.reset(ucnv_open(marked != nullptr ? marked : "UTF-8", &status), ucnv_close);
        to_.reset(ucnv_open("UTF-8", &status), ucnv_close);
        if (marked == nullptr) {
            ucnv_setToUCallBack(from_.get(), takeAsWindows1252, nullptr, nullptr, nullptr, &status);
        }
    }
    const char* source = bytes.data();
    const char* const end = source + bytes.size();
    char16_t* read = pivot_.data() + pivotRead_;
    char16_t* written = pivot_.data() + pivotWritten_;
    do {
        status = status == U_BUFFER_OVERFLOW_ERROR ? U_ZERO_ERROR : status;
        const std::size_t kept = text.size();
        text.resize(kept + static_cast<std::size_t>(end - source) + pivot_.size());
        char* target = &text[kept];
        ucnv_convertEx(to_.get(), from_.get(), &target, text.data() + text.size(), &source, end, pivot_.data(),
                       &read, &written, pivot_.data() + pivot_.size(), 0, isLast ? 1 : 0, &status);
        text.resize(static_cast<std::size_t>(target - text.data()));
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    if (U_FAILURE(status) != 0) {
        throw InputError(fmt::format("a text cannot be decoded: {}", u_errorName(status)));
    }
    pivotRead_ = read - pivot_.data();
    pivotWritten_ = written - pivot_.data();
}

std::string decodeText(std::string_view bytes) {
    std::string text;
    TextDecoder().decode(bytes, true, text);
    return text;
}

}  // namespace beambench::db
