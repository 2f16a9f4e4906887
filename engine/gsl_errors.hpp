#pragma once

namespace beambench {

/// By default, GSL aborts the program at an error. While one of these exists, it only returns the error's code.
/// GSL has one error handler for all threads, so the first of these objects switches it off, and the last one to
/// go puts back what the program had set.
class GslErrorsReturned {
public:
    GslErrorsReturned();
    GslErrorsReturned(const GslErrorsReturned&) = delete;
    GslErrorsReturned& operator=(const GslErrorsReturned&) = delete;
    ~GslErrorsReturned();
};

}  // namespace beambench
