"""Small tables and meshes for the tests of shape files."""

import numpy as np


def knot(m=40):
    """(m, 3) points of a smooth closed curve, to six decimals."""
    t = np.linspace(0, 2 * np.pi, m, endpoint=False) + 0.1
    return np.column_stack([15 * np.cos(t), 12 * np.sin(t), 3 * np.sin(2 * t)]).round(6)


def circle(m, radius=1.0):
    t = np.linspace(0, 2 * np.pi, m, endpoint=False)
    return radius * np.column_stack([np.cos(t), np.sin(t)])


def lines(points, separator=",", form="{:.6f}"):
    return [separator.join(form.format(x) for x in point) for point in points]


def write_table(path, points):
    np.savetxt(path, points, delimiter=",")
    return path


def torus(around=32, across=16, radii=(2.0, 1.0)):
    """The vertices and triangles of a torus, wound consistently."""
    i, j = np.indices((around, across)).reshape(2, -1)
    a, b = 2 * np.pi * i / around, 2 * np.pi * j / across
    ring = radii[0] + radii[1] * np.cos(b)
    vertices = np.column_stack([ring * np.cos(a), ring * np.sin(a), radii[1] * np.sin(b)])

    def corner(di, dj):
        return (i + di) % around * across + (j + dj) % across

    quads = np.column_stack([corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1)])
    return vertices, np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def write_off(path, vertices, faces):
    rows = ["OFF", f"{len(vertices)} {len(faces)} 0", *lines(vertices, " ", "{:.17g}")]
    rows += [" ".join(map(str, [len(face), *face])) for face in faces]
    path.write_text("\n".join(rows) + "\n")
    return path
