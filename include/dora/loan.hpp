/* Sending with no copy. Included by <dora/dora.hpp>. */
#ifndef DORA_LOAN_HPP
#define DORA_LOAN_HPP

#include <new>

#include "array.hpp"
#include "metadata.hpp"

namespace dora
{

/* Shared memory to fill and then send, from NodeRef::loan. It is aligned to 64 bytes and starts
 * with any contents. One that is destroyed unsent is given back. */
template <class T> class Loan : public View<T>
{
public:
    Loan() noexcept = default;

    Loan(Loan &&other) noexcept
    {
        swap(other);
    }

    Loan &operator=(Loan other) noexcept
    {
        swap(other);
        return *this;
    }

    /* Keeps only the first `count` values, with no shape: for data whose length is known last. */
    void truncate(size_t count)
    {
        if (!stand_in_ || count > this->size())
            detail::check(dora_loan_truncate(loan_.get(), count));
        show(this->data(), count);
    }

    /* Empties the loan, whatever the result. Returns false if a stop cut the send short. */
    bool send(MetadataView metadata = {})
    {
        Loan sent = std::move(*this);
        return !sent.stand_in_ &&
               detail::check_sent(dora_loan_send(sent.loan_.release(), metadata.native_handle()));
    }

    /* The same, but after an Error with DORA_E_TIMEOUT nothing was sent, and the loan can be tried
     * again. Its values may have moved. */
    template <class Rep, class Period>
    bool send_within(std::chrono::duration<Rep, Period> timeout, MetadataView metadata = {})
    {
        if (stand_in_)
            return send();
        dora_loan *loan = loan_.release();
        int rc = dora_loan_send_within(loan, metadata.native_handle(), detail::timeout_ns(timeout));
        if (rc == DORA_E_TIMEOUT)
            hold(loan, this->shape());
        else
            show(nullptr, 0);
        return detail::check_sent(rc);
    }

    dora_loan *native_handle() const noexcept
    {
        return loan_.get();
    }

private:
    friend class NodeRef;

    static constexpr std::align_val_t alignment{64};

    static void free_stand_in(void *memory) noexcept
    {
        ::operator delete(memory, alignment);
    }

    Loan(dora_node *node, const char *output, const Shape &shape)
    {
        dora_array layout = detail::describe<T>(nullptr, shape);
        dora_loan *loan = nullptr;
        if (detail::check_sent(dora_loan_array(node, output, &layout, &loan))) {
            hold(loan, shape);
            return;
        }
        stand_in_.reset(::operator new(shape.count() * sizeof(T), alignment));
        show(static_cast<T *>(stand_in_.get()), shape);
    }

    void hold(dora_loan *loan, const Shape &shape) noexcept
    {
        loan_.reset(loan);
        show(static_cast<T *>(dora_loan_data(loan)), shape);
    }

    void show(T *values, const Shape &shape) noexcept
    {
        View<T>::operator=(View<T>(values, shape));
    }

    void swap(Loan &other) noexcept
    {
        std::swap<View<T>>(*this, other);
        loan_.swap(other.loan_);
        stand_in_.swap(other.stand_in_);
    }

    detail::Owned<dora_loan, dora_loan_abort> loan_;
    /* Private memory, for when a stop ended the wait for shared memory. The caller fills it as
     * usual, and learns of the stop from send(). */
    detail::Owned<void, free_stand_in> stand_in_;
};

} // namespace dora

#endif
