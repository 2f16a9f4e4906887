#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace beambench::instruments {

/// Puts a reply together from USBTMC's transfers. `request` asks for one and returns its tag, and `receive`
/// appends the next bytes. With `newlineEnds`, the transfers' end bit is not trusted. With `isBlock` the
/// reply is a block of data, within which a newline ends nothing. Throws DeviceError.
[[nodiscard]] std::string assembleReply(const std::function<std::uint8_t()>& request,
                                        const std::function<void(std::vector<std::uint8_t>&)>& receive,
                                        bool newlineEnds, bool isBlock = false);

}  // namespace beambench::instruments
