/* Sending, in "dora-node-api.h". An undeclared output is dropped with one warning, and is no error.
 */
#ifndef DORA_CXX_OUTPUTS_HPP
#define DORA_CXX_OUTPUTS_HPP

#include "events.hpp"

namespace dora::compat
{

/* As a base, it also lets argument-dependent lookup find functions of this namespace. */
struct Sender {
    std::shared_ptr<Connection> connection;
    /* Where the next sample is expected to go; null if there is nowhere. */
    const char *sample_output = nullptr;

    NodeRef node() const noexcept
    {
        return NodeRef(connection->node.native_handle());
    }
};

/* Takes over both structs and zeroes them, whatever becomes of the send. */
inline Arrow take_arrow(uint8_t *array, uint8_t *schema)
{
    if (!array || !schema)
        throw Error(DORA_E_INVALID, "the Arrow array or its schema is null");
    Arrow taken;
    std::swap(taken.array, *reinterpret_cast<ArrowArray *>(array));
    std::swap(taken.schema, *reinterpret_cast<ArrowSchema *>(schema));
    return taken;
}

} // namespace dora::compat

struct OutputSender : dora::compat::Sender {};

inline DoraResult send_output(rust::Box<OutputSender> &sender, const rust::String &id,
                              rust::Slice<const uint8_t> data)
{
    return {dora::compat::error_of([&] { dora::compat::send(sender->node(), id, data); })};
}

inline DoraResult send_output_with_metadata(rust::Box<OutputSender> &sender, const rust::String &id,
                                            rust::Slice<const uint8_t> data,
                                            rust::Box<Metadata> metadata)
{
    return {
        dora::compat::error_of([&] { dora::compat::send(sender->node(), id, data, *metadata); })};
}

/* `array` and `schema` point at an ArrowArray and an ArrowSchema, which this releases and zeroes.
 */
inline DoraResult send_arrow_output(rust::Box<OutputSender> &sender, const rust::String &id,
                                    uint8_t *array, uint8_t *schema,
                                    rust::Box<Metadata> metadata = new_metadata())
{
    return {dora::compat::error_of([&] {
        dora::compat::send(sender->node(), id, dora::compat::take_arrow(array, schema), *metadata);
    })};
}

/* Closes none of them if any is unknown. */
inline DoraResult close_outputs(rust::Box<OutputSender> &sender, const rust::Vec<rust::String> &ids)
{
    std::vector<std::string> declared = sender->node().outputs();
    for (const rust::String &id : ids)
        if (std::find(declared.begin(), declared.end(), std::string(id)) == declared.end())
            return {"cannot close the unknown output \"" + std::string(id) + '"'};
    return {dora::compat::error_of([&] {
        for (const rust::String &id : ids) {
            sender->node().close_output(id.c_str());
            if (sender->sample_output && id == sender->sample_output)
                sender->sample_output = nullptr;
        }
    })};
}

/* ---- The samples of dora-rs 0.5 ----
 *
 * A loan belongs to one output, but a sample's output is named only when it is sent. So a sample is
 * borrowed from the output that took the last one, and is copied if it goes elsewhere. */

struct DataSampleHandle {
    const char *output = nullptr;
    dora::Loan<uint8_t> loan;
    std::vector<uint8_t> unshared; /* instead of the loan, when there is no output to lend it */
};

inline rust::Box<DataSampleHandle> allocate_data_sample(rust::Box<OutputSender> &sender,
                                                        size_t size)
{
    DataSampleHandle sample;
    sample.output = sender->sample_output;
    if (sample.output)
        sample.loan = sender->node().loan<uint8_t>(sample.output, size);
    else
        sample.unshared.resize(size);
    return rust::Box(std::move(sample));
}

inline uint8_t *data_sample_as_ptr(rust::Box<DataSampleHandle> &sample)
{
    return sample->output ? sample->loan.data() : sample->unshared.data();
}

inline size_t data_sample_len(const rust::Box<DataSampleHandle> &sample)
{
    return sample->output ? sample->loan.size() : sample->unshared.size();
}

inline DoraResult send_data_sample_with_metadata(rust::Box<OutputSender> &sender,
                                                 const rust::String &id,
                                                 rust::Box<DataSampleHandle> sample,
                                                 rust::Box<Metadata> metadata)
{
    return {dora::compat::error_of([&] {
        const char *output = dora::compat::find_output(sender->node(), id);
        if (!output)
            return;
        dora::compat::Bytes bytes(data_sample_as_ptr(sample), data_sample_len(sample));
        if (sample->output && id == sample->output)
            sample->loan.send(*metadata);
        else
            sender->node().send(output, bytes, *metadata);
        sender->sample_output = output;
    })};
}

inline DoraResult send_data_sample(rust::Box<OutputSender> &sender, const rust::String &id,
                                   rust::Box<DataSampleHandle> sample)
{
    return send_data_sample_with_metadata(sender, id, std::move(sample), new_metadata());
}

#endif
