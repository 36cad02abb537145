"""The second encoding of a certificate that an ECDSA key has signed."""

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import utils

P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def wrapped(tag, body):
    size = len(body).to_bytes(2, "big").lstrip(b"\0")
    return bytes([tag]) + (size if len(body) < 128 else bytes([128 + len(size)]) + size) + body


def other_encoding(der, order=P256_ORDER):
    signature = x509.load_der_x509_certificate(der).signature
    r, s = utils.decode_dss_signature(signature)
    start = der[4 : -len(wrapped(3, b"\0" + signature))]
    return wrapped(0x30, start + wrapped(3, b"\0" + utils.encode_dss_signature(r, order - s)))
