from pathlib import Path

from setuptools import find_packages, setup

NAME = "geese_swarm"
PETTINGZOO = ["gymnasium>=1", "pettingzoo>=1.25"]
DOCS = ["mkdocs>=1.6,<2"]


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """Each folder's files, to be installed under share/ as ROS expects."""
    files = (file for folder in folders for file in sorted(Path(folder).rglob("*.*")))
    return [(f"share/{NAME}/{file.parent}", [str(file)]) for file in files if file.suffix != ".pyc"]


def ros_wheels(distro: str, rclpy: str, interfaces: str) -> list[str]:
    """Community builds of ROS for laptops and CI. Never install them over a sourced ROS."""
    return [
        f"ros-{distro}-rclpy[fastrtps]=={rclpy}",
        f"ros-{distro}-common-interfaces=={interfaces}",
    ]


setup(
    name=NAME,
    version="0.2.0",
    description="A swarm of small robots that evolves its own behaviour, on board, on ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["py.typed", "*.html", "*.css", "*.js", "*.sdf", "*.j2"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/resource", [f"resource/{NAME}"]),
        (f"lib/{NAME}", ["scripts/geese"]),
        *shared("config", "grammars", "launch", "studies"),
    ],
    install_requires=[
        "jinja2>=3",
        "matplotlib>=3.6",
        "mcap>=1.6",
        "numba>=0.60",
        "numpy>=1.26",
        "pillow>=10.1",
        "pydantic>=2.6",
        "pyyaml>=6",
        "rich>=13",
        "rosbags>=0.11.9",
        "scipy>=1.11",
        "textual>=6",
        "typer>=0.12",
    ],
    extras_require={
        "jazzy": ros_wheels("jazzy", "7.1.6", "5.3.6"),
        "kilted": ros_wheels("kilted", "9.1.2", "5.5.1"),
        # Numba fails beside Ubuntu 24.04's coverage, which a sourced ROS lets in.
        "sourced": ["coverage>=7.6.1"],
        "dask": ["dask[distributed]>=2024.1"],
        "pettingzoo": PETTINGZOO,
        "docs": DOCS,
        "test": [
            "hypothesis",
            "playwright",
            "psutil",
            "pyte",
            "pytest",
            "pytest-xdist",
            *PETTINGZOO,
        ],
        "lint": ["import-linter", "mypy", "ruff", "types-PyYAML", *DOCS],
    },
    entry_points={"console_scripts": [f"geese = {NAME}.cli.main:main"]},
)
