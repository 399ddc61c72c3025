#version 450
// Each column of the picture shows one value from one kind of resource.
layout(set = 0, binding = 0) uniform U { int a; int b; layout(offset = 140) float f; } u;
layout(set = 0, binding = 1) buffer S { uint first; uint rest[]; } s;
layout(set = 0, binding = 2) uniform sampler2D tex;
layout(set = 2, binding = 0, row_major) uniform M { mat2x3 m; vec4 after; } blocks[2];
layout(set = 2, binding = 1) uniform texture2DArray layers;
layout(set = 2, binding = 2) uniform sampler alone;
layout(set = 2, binding = 3) uniform samplerCube cube;
layout(set = 2, binding = 4) uniform sampler3D volume;
layout(set = 2, binding = 5) uniform sampler2DShadow shadow;
layout(set = 2, binding = 6) uniform usamplerBuffer texels;
layout(set = 2, binding = 7) uniform sampler2DMS samples;
layout(set = 2, binding = 8, input_attachment_index = 1) uniform subpassInput earlier;
layout(push_constant) uniform P { int a; int b; int c; } push;
layout(location = 0) in vec2 smoothly;
layout(location = 1) flat in int whole;
layout(location = 0) out vec4 colour;

float compared(sampler2DShadow image, float depth) { return textureLod(image, vec3(0.0, 0.0, depth), 0.0); }

float value(int column) {
  switch (column) {
    case 0: return float(u.b);
    case 1: return u.f;
    case 2: return float(s.first & 255u);
    case 3: return float(s.rest.length() / 64);
    case 4: return 255.0 * texelFetch(tex, ivec2(3, 2), 1).b;
    case 5: return float(push.c);
    case 6: return blocks[1].m[1][2];
    case 7: return float(textureSize(sampler2DArray(layers, alone), 0).z);
    case 8: return float(textureQueryLevels(cube));
    case 9: return float(textureSize(volume, 0).z);
    case 10: return 10.0 * compared(shadow, 0.0) + compared(shadow, 1.0);
    case 11: return float(texelFetch(texels, 1).r - texelFetch(texels, 0).r & 255u);
    case 12: return 255.0 * texelFetch(samples, ivec2(1), 3).g;
    case 13: return float(subpassLoad(earlier).r != subpassLoad(earlier).g);
    case 14: return float(whole);
    case 15: return float(gl_FrontFacing);
    default: return 100.0 * smoothly.x;
  }
}

void main() { colour = vec4(value(int(gl_FragCoord.x)) / 255.0, 0.0, 0.0, 1.0); }
