"""A throw-away TLS identity for servers on loopback."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from rigs.ports import LOOPBACK

_NAME = "CN=lowtide-test"
_ADDRESS = x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))])


def write_self_signed(certificate_file: Path, key_file: Path) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = _draft(_NAME, _NAME, key).add_extension(_ADDRESS, critical=False).sign(key, hashes.SHA256())
    _write(certificate, key, certificate_file, key_file)


def write_with_authority(certificate_file: Path, key_file: Path, authority_file: Path) -> None:
    """Signed by a new authority, whose key is thrown away."""
    key, signer = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    issuer, signs_only = (
        "CN=lowtide-test-authority",
        x509.KeyUsage(False, False, False, False, False, True, True, False, False),
    )
    authority = (
        _draft(issuer, issuer, signer)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_only, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    certificate = (
        _draft(_NAME, issuer, key)
        .add_extension(_ADDRESS, critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
        .sign(signer, hashes.SHA256())
    )
    authority_file.write_bytes(authority.public_bytes(Encoding.PEM))
    _write(certificate, key, certificate_file, key_file)


def _draft(subject: str, issuer: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(x509.Name.from_rfc4514_string(subject))
        .issuer_name(x509.Name.from_rfc4514_string(issuer))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(days=2))
    )


def _write(
    certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey, certificate_file: Path, key_file: Path
) -> None:
    certificate_file.write_bytes(certificate.public_bytes(Encoding.PEM))
    key_file.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
