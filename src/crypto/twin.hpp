// If (r, s) is an ECDSA signature, so is (r, n - s), where n is the order of the signer's curve.
// Anyone who holds a certificate from an ECDSA CA can therefore make its twin: the same certificate
// with another thumbprint. A list of thumbprints must hold both. A CRL goes by the serial, which
// they share.
//
// The certificate does not name its CA's curve, and several curves have one size.
#pragma once

#include <optional>
#include <vector>

#include "crypto/certificate.hpp"

namespace certledger::crypto {

// The signature gives a few candidates for the CA's key on each curve, and the authority key id is
// usually a digest of the right one. Nothing if it is not.
std::optional<Thumbprint> twin_by_key_id(const Certificate& certificate);

// Its twin if that is known, or else if one of these CAs signed it.
std::optional<Thumbprint> twin_under(const Certificate& certificate,
                                     const std::vector<Certificate>& authorities);

}  // namespace certledger::crypto
