"""A disk with arm64 Debian and a checkout on it, made without running any arm64 code."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.folders import ROOT

PACKAGES = (
    "base-files,base-passwd,bash,dash,coreutils,util-linux,mount,sed,grep,findutils,libc-bin,passwd,procps,"
    "systemd,systemd-sysv,udev,dbus,kmod,busybox-static,python3,python3-numpy,libblas3,liblapack3,"
    "linux-image-arm64"
)
MERGED_USR = "/usr/share/mmdebstrap/hooks/merged-usr"
PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"
OWNER = "owner"
GUEST = Path(__file__).with_name("guest")

SHELL_UNIT = """[Unit]
DefaultDependencies=no
After=sysinit.target
[Service]
ExecStart=/bin/sh -c 'stty -echo; echo console is up; PS1= PS2= exec /bin/sh'
StandardInput=tty
TTYPath=/dev/ttyAMA0
Environment=LANG=C.UTF-8
"""
EARLY_INIT = """#!/busybox sh
/busybox mount -t devtmpfs dev /dev
for module in /*.ko*; do /busybox insmod $module; done
until /busybox mount -t ext4 /dev/vda /disk; do /busybox sleep 1; done
exec /busybox switch_root /disk /lib/systemd/systemd
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def build(folder, checkout=ROOT):
    """Leaves `kernel`, `initrd` and `disk` there. Debian is fetched only the first time."""
    folder.mkdir(parents=True, exist_ok=True)
    tree = folder / "tree"
    if not (folder / "initrd").exists():
        shutil.rmtree(tree, ignore_errors=True)
        _fetch_debian(tree)
        _configure(tree)
        _make_boot_files(tree, folder)
    _install_firmware(tree, checkout)
    shutil.copytree(GUEST, tree / "opt/guest", dirs_exist_ok=True)
    shutil.copy(GUEST / "virtual-ports.rules", tree / "etc/udev/rules.d")
    (folder / "disk").unlink(missing_ok=True)
    run("mkfs.ext4", "-q", "-d", tree, "-E", "lazy_itable_init=0", folder / "disk", "4G")


def _fetch_debian(tree):
    """This computer's own release and mirror, so that its Python can compile for the guest's."""
    targets = run(
        "apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Label: Debian", text=True
    )
    release, mirror = min(targets.splitlines()).split()
    options = (
        "--quiet",
        "--variant=extract",
        "--arch=arm64",
        f"--hook-dir={MERGED_USR}",
        f"--include={PACKAGES}",
    )
    run("mmdebstrap", *options, release, tree, mirror)
    if not (tree / "usr/bin" / PYTHON).exists():
        sys.exit(f"Run this with the system's own version of Python. The guest has no {PYTHON}.")


def _configure(tree):
    """What the packages' own scripts would have done, an owner, and a root shell on the console."""
    etc, units = tree / "etc", tree / "etc/systemd/system"
    for name, owner in (("passwd", f"{OWNER}:x:1000:1000::/tmp:/bin/sh"), ("group", f"{OWNER}:x:1000:")):
        master = (tree / f"usr/share/base-passwd/{name}.master").read_text()
        (etc / name).write_text(f"{master}{owner}\n")
    (etc / "machine-id").write_text(f"{'5a' * 16}\n")
    for name in ("blas", "lapack"):
        (tree / f"usr/lib/aarch64-linux-gnu/lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    (units / "multi-user.target.wants").mkdir(parents=True, exist_ok=True)
    (units / "console.service").write_text(SHELL_UNIT)
    (units / "multi-user.target.wants/console.service").symlink_to("../console.service")
    for name in ("serial-getty@ttyAMA0.service", "getty-static.service", "systemd-firstboot.service"):
        (units / name).symlink_to("/dev/null")
    _compile(tree, tree / "usr/lib" / PYTHON, tree / "usr/lib/python3")


def _make_boot_files(tree, folder):
    """The kernel needs modules before it can read the disk."""
    (version,) = (path.name for path in (tree / "usr/lib/modules").iterdir())
    run("depmod", "--basedir", tree, version)
    shutil.copy(tree / f"boot/vmlinuz-{version}", folder / "kernel")
    early = folder / "early"
    shutil.rmtree(early, ignore_errors=True)
    for name in ("dev", "disk"):
        (early / name).mkdir(parents=True)
    wanted = "virtio_pci", "virtio_blk", "crc32c_generic", "ext4"
    needs = run("modprobe", "-d", tree, "-S", version, "--show-depends", "--all", *wanted, text=True)
    modules = dict.fromkeys(line.split()[1] for line in needs.splitlines() if line.startswith("insmod"))
    for number, module in enumerate(modules):
        shutil.copy(module, early / f"{number:02}-{Path(module).name}")
    shutil.copy(tree / "usr/bin/busybox", early)
    (early / "init").write_text(EARLY_INIT)
    (early / "init").chmod(0o755)
    names = "\n".join(path.name for path in early.iterdir()).encode()
    (folder / "initrd").write_bytes(run("cpio", "--quiet", "-o", "-H", "newc", input=names, cwd=early))


def _install_firmware(tree, checkout):
    """As install-pi.sh does, with apt's numpy."""
    environment = tree / "opt/snakebot"
    shutil.rmtree(environment, ignore_errors=True)
    packages = environment / "lib" / PYTHON / "site-packages"
    needs = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["dependencies"]
    pip = sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", packages
    platforms = [f"--platform=manylinux{each}_aarch64" for each in ("2014", "_2_28")]
    run(*pip, *platforms, "--only-binary=:all:", "--constraint", checkout / "constraints.txt", *needs)
    run(*pip, "--no-deps", "--upgrade", checkout)
    for path in packages.glob("numpy*"):
        shutil.rmtree(path)
    (environment / "pyvenv.cfg").write_text("home = /usr/bin\ninclude-system-site-packages = true\n")
    (environment / "bin").mkdir()
    (environment / "bin/python").symlink_to("/usr/bin/python3")
    script = (packages / "bin/snakebot").read_text().partition("\n")[2]
    (environment / "bin/snakebot").write_text(f"#!/opt/snakebot/bin/python\n{script}")
    (environment / "bin/snakebot").chmod(0o755)
    _compile(tree, packages)


def _compile(tree, *folders):
    """The guest would take many minutes over this."""
    run(sys.executable, "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", "-s", tree, "-p", "/", *folders)
