/* The exception of the C++ interface. Included by <dora/dora.hpp>. */
#ifndef DORA_ERROR_HPP
#define DORA_ERROR_HPP

#if __cplusplus < 201703L
#error "dora's C++ headers need -std=c++17 or later"
#endif

#include <stdexcept>
#include <string>

#include "error.h"

namespace dora
{

class Error : public std::runtime_error
{
public:
    Error(int code, const std::string &text) : std::runtime_error(text), code_(code)
    {
    }

    /* One of the DORA_E_ codes. */
    int code() const noexcept
    {
        return code_;
    }

private:
    int code_;
};

namespace detail
{

inline void check(int rc)
{
    if (rc < 0)
        throw Error(rc, *dora_last_error() ? dora_last_error() : dora_strerror(rc));
}

/* A stop is no failure, so a send that it cut short gives false. */
inline bool check_sent(int rc)
{
    if (rc == DORA_E_STOPPED)
        return false;
    check(rc);
    return true;
}

} // namespace detail
} // namespace dora

#endif
