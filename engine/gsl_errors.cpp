#include "engine/gsl_errors.hpp"

#include <gsl/gsl_errno.h>

#include <mutex>

namespace beambench {
namespace {

struct GslUsers {
    std::mutex mutex;
    int count = 0;
    gsl_error_handler_t* programsHandler = nullptr;
};

GslUsers& gslUsers() {
    static GslUsers users;
    return users;
}

}  // namespace

GslErrorsReturned::GslErrorsReturned() {
    GslUsers& users = gslUsers();
    const std::scoped_lock lock(users.mutex);
    if (users.count++ == 0) {
        users.programsHandler = gsl_set_error_handler_off();
    }
}

GslErrorsReturned::~GslErrorsReturned() {
    GslUsers& users = gslUsers();
    const std::scoped_lock lock(users.mutex);
    if (--users.count == 0) {
        gsl_set_error_handler(users.programsHandler);
    }
}

}  // namespace beambench
