/* The C++ node interface of dora-rs, for programs written against it. New programs are better
 * served by <dora/dora.hpp>.
 *
 * Projects copy this file into their own folders, so it names its parts by the include path. */
#ifndef DORA_CXX_NODE_API_H
#define DORA_CXX_NODE_API_H

#include <dora/compat/cxx/events.hpp>
#include <dora/compat/cxx/node.hpp>
#include <dora/compat/cxx/outputs.hpp>
#include <dora/compat/cxx/requests.hpp>

#endif
