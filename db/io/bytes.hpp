#pragma once

#include "drivers/wire/bytes.hpp"

namespace beambench::db {

using wire::bytesOf;
using wire::load;
using wire::textOf;

}  // namespace beambench::db
